package core_test

import (
	"testing"

	_ "troupe/pkg/internal/ruby/core"
	"troupe/pkg/internal/ruby/rubytest"
)

func TestRecordedAnswers(t *testing.T) { rubytest.Run(t, "testdata/*.rb", rubytest.Options{}) }
