package cli

import (
	"os"
	"runtime/debug"
)

// paceCollector trades some memory for CPU. A compile leaves little but garbage,
// and each collection marks all the parsed code again. GOGC overrides this.
func paceCollector() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(200)
	}
}
