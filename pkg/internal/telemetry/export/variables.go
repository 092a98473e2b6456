package export

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

// settings are what the OTEL_* variables ask for. The SDK's clients read the rest themselves.
type settings struct {
	protocol string
	timeout  time.Duration // for one upload, with its retries
	batch    int
}

// readSettings returns nil if spans go to no collector: unlike the SDK's default, that takes an endpoint or
// an exporter. As the specification has it, words ignore case, and a bad value is ignored with a warning.
func readSettings(warn func(string)) *settings {
	word := func(name string) string { return strings.ToLower(strings.TrimSpace(os.Getenv(name))) }
	otlp := func(ending string) string {
		if own := "OTEL_EXPORTER_OTLP_TRACES_" + ending; word(own) != "" {
			return own
		}
		return "OTEL_EXPORTER_OTLP_" + ending
	}
	ignore := func(name, expected string) {
		warn(fmt.Sprintf("%s=%q is ignored: expected %s", name, os.Getenv(name), expected))
	}
	number := func(name string, least, fallback int) int {
		given, err := strconv.ParseInt(word(name), 10, 32)
		if err == nil && int(given) >= least {
			return int(given)
		}
		if word(name) != "" {
			ignore(name, fmt.Sprintf("a whole number from %d", least))
		}
		return fallback
	}
	if word("OTEL_SDK_DISABLED") == "true" {
		return nil
	}
	switch exporters := strings.Fields(strings.ReplaceAll(word("OTEL_TRACES_EXPORTER"), ",", " ")); {
	case slices.Contains(exporters, "otlp"):
	case slices.Contains(exporters, "none"):
		return nil
	case len(exporters) > 0:
		ignore("OTEL_TRACES_EXPORTER", "otlp or none")
		fallthrough
	default:
		if word(otlp("ENDPOINT")) == "" {
			return nil
		}
	}
	s := &settings{protocol: word(otlp("PROTOCOL")), batch: min(number("OTEL_BSP_MAX_EXPORT_BATCH_SIZE", 1, maxUpload), maxUpload)}
	if !slices.Contains([]string{"", "grpc", "http/protobuf", "http/json"}, s.protocol) {
		ignore(otlp("PROTOCOL"), "grpc, http/protobuf or http/json")
	}
	s.timeout = time.Duration(cmp.Or(number(otlp("TIMEOUT"), 0, 10_000), math.MaxInt32)) * time.Millisecond // 0 is no limit
	return s
}
