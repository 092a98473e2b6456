t = Time.utc(2020, 2, 29, 23, 4, 5, 678000); [t, t.to_s, t.to_i, t.to_f, t.yday, t.wday, t.zone, t.iso8601, t.iso8601(3), t.rfc2822, t.httpdate, t.ctime, t.saturday?, t.round]
#=> [2020-02-29 23:04:05.678 UTC, "2020-02-29 23:04:05 UTC", 1583017445, 1583017445.6780002, 60, 6, "UTC", "2020-02-29T23:04:05Z", "2020-02-29T23:04:05.678Z", "Sat, 29 Feb 2020 23:04:05 -0000", "Sat, 29 Feb 2020 23:04:05 GMT", "Sat Feb 29 23:04:05 2020", true, 2020-02-29 23:04:06 UTC]
t = Time.new(2020, 1, 2, 3, 4, 5, "-03:30"); [t, t.zone, t.utc_offset, t.utc?, t.getutc, t.iso8601, t + 86400, t - 0.5, t - t.getutc, t == t.getutc, t.strftime("%F %T %Z|%z"), t.to_date, t.getlocal("+01:00")]
#=> [2020-01-02 03:04:05 -0330, nil, -12600, false, 2020-01-02 06:34:05 UTC, "2020-01-02T03:04:05-03:30", 2020-01-03 03:04:05 -0330, 2020-01-02 03:04:04.5 -0330, 0.0, true, "2020-01-02 03:04:05 |-0330", #<Date: 2020-01-02 ((2458851j,0s,0n),+0s,2299161j)>, 2020-01-02 07:34:05 +0100]
[Time.at(0).utc, Time.at(1.5).utc, Time.at(1, 5, :millisecond, in: "+02:00"), Time.utc("2020", "02", 31), Time.utc(2020, 1, 1, 24), Time.at(-1.5).utc]
#=> [1970-01-01 00:00:00 UTC, 1970-01-01 00:00:01.5 UTC, 1970-01-01 02:00:01.005 +0200, 2020-03-02 00:00:00 UTC, 2020-01-02 00:00:00 UTC, 1969-12-31 23:59:58.5 UTC]
Time.utc(2020, 13)
#=> raises ArgumentError
Time.at("1")
#=> raises TypeError
Time.at(0) + Time.at(0)
#=> raises TypeError
t = Time.at(0, in: "+01:00"); t.utc; t
#=> 1970-01-01 00:00:00 UTC
["2020-01-02 03:04:05 UTC", "2020-01-02T03:04:05.25+01:00", "2020-01-02T03:04:05Z", "Thu, 02 Jan 2020 03:04:05 GMT", "2020-01-02 03:04 EST", "2020-01-02 03:04:05 +0000"].map { |s| Time.parse(s).then { |t| [t, t.utc?] } }
#=> [[2020-01-02 03:04:05 UTC, true], [2020-01-02 03:04:05.25 +0100, false], [2020-01-02 03:04:05 UTC, true], [2020-01-02 03:04:05 +0000, false], [2020-01-02 03:04:00 -0500, false], [2020-01-02 03:04:05 +0000, false]]
Time.parse("next week") # declines
[Time.strptime("5 +0100", "%s %z"), Time.strptime("02/01/20 03 Z", "%d/%m/%y %H %Z")]
#=> [1970-01-01 01:00:05 +0100, 2020-01-02 03:00:00 UTC]
Time.strptime("x", "%Y")
#=> raises ArgumentError
d = Date.new(2020, 1, 31); [d, d + 1, d - 31, d >> 1, d << 2, d.next_year, d.cweek, d.jd, d.leap?, d.strftime("%a %e %b %s"), d < d + 1, (d..d + 2).map(&:day)]
#=> [#<Date: 2020-01-31 ((2458880j,0s,0n),+0s,2299161j)>, #<Date: 2020-02-01 ((2458881j,0s,0n),+0s,2299161j)>, #<Date: 2019-12-31 ((2458849j,0s,0n),+0s,2299161j)>, #<Date: 2020-02-29 ((2458909j,0s,0n),+0s,2299161j)>, #<Date: 2019-11-30 ((2458818j,0s,0n),+0s,2299161j)>, #<Date: 2021-01-31 ((2459246j,0s,0n),+0s,2299161j)>, 5, 2458880, true, "Fri 31 Jan 1580428800", true, [31, 1, 2]]
(Date.new(2020, 3, 1) - Date.new(2020, 2, 1)).to_i # declines
[Date.parse("2020-1-2"), Date.parse("3 March 2020"), Date.strptime("02.01.2020", "%d.%m.%Y"), Date.valid_date?(2021, 2, 29), Date.new(2020, -1, -1), Date::MONTHNAMES[1]].map(&:to_s)
#=> ["2020-01-02", "2020-03-03", "2020-01-02", "false", "2020-12-31", "January"]
Date.parse("2021-02-29")
#=> raises Date::Error
[Time.now.year > 2000, Time.now <= Time.new, Date.today.class, Timeout.timeout(100) { 1 }]
#=> [true, true, Date, 1]
