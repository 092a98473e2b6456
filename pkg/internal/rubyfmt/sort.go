package rubyfmt

// Sort is the merge sort that Ruby gets from glibc. It is stable, and compares the same
// pairs in the same order, so it agrees with Ruby even when compare is no true order.
func Sort[T any](list []T, compare func(a, b T) int) {
	mergeHalves(list, make([]T, len(list)/2), compare)
}

func mergeHalves[T any](list, scratch []T, compare func(a, b T) int) {
	half := len(list) / 2
	if half == 0 {
		return
	}
	mergeHalves(list[:half], scratch, compare)
	mergeHalves(list[half:], scratch, compare)
	left, right := append(scratch[:0], list[:half]...), list[half:]
	for at := 0; len(left) > 0; at++ {
		if len(right) == 0 || compare(left[0], right[0]) <= 0 {
			list[at], left = left[0], left[1:]
		} else {
			list[at], right = right[0], right[1:]
		}
	}
}
