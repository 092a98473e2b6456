type Profile::Admin = Struct[{ uid => Integer[1000], Optional[shell] => Pattern[/\A\//] }]
