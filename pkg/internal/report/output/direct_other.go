//go:build !linux

package output

import "os"

func writeDirect(*os.File, []byte) (int, error) { return 0, nil }
