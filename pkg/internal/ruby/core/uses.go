package core

import "troupe/pkg/internal/ruby/interp"

// This file comes last in the package, so the methods that it names are defined.
func init() {
	interp.StringClass.BorrowingArguments(`=~ match match? scan split sub sub! [] include? start_with? end_with? index rindex
		+ << tr delete chomp delete_prefix delete_suffix ljust rjust`)
	interp.StringClass.BorrowingSeveralArguments("gsub gsub!")
	interp.ArrayClass.BorrowingArguments("join")
	interp.HashClass.BorrowingArguments("key? has_key? include? member? delete")

	interp.EnumerableModule.BorrowingBlock(`map collect flat_map collect_concat select filter find_all reject filter_map find detect
		count all? any? none? one? inject reduce sum sort sort_by min max min_by max_by uniq to_h each_with_index each_with_object`)
	interp.ArrayClass.BorrowingBlock("each each_index map! collect! select! reject! delete_if")
	interp.HashClass.BorrowingBlock("each each_pair each_key each_value select filter reject transform_keys transform_values to_h fetch merge merge!")
	interp.StringClass.BorrowingBlock("sub sub! gsub gsub! scan")
	interp.RangeClass.BorrowingBlock("each")
	interp.IntegerClass.BorrowingBlock("times upto")
}
