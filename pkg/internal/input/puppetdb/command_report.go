package puppetdb

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"troupe/pkg/internal/puppet/decode"
	"troupe/pkg/internal/puppet/value"
)

// passed is a part of a report that PuppetDB takes as the agent wrote it.
type passed = json.RawMessage

// Report is an agent's report of a run.
type Report struct {
	asSent
	Host     string                    `json:"host"`
	Time     time.Time                 `json:"time"`
	Version  rubyText                  `json:"configuration_version"`
	Metrics  map[string]metrics        `json:"metrics"`
	Statuses map[string]resourceStatus `json:"resource_statuses"`
}

// asSent has the fields that keep their names and values (reports/puppetdb.rb).
type asSent struct {
	Environment   string `json:"environment"`
	Status        string `json:"status"`
	PuppetVersion passed `json:"puppet_version"`
	Format        passed `json:"report_format"`
	Transaction   passed `json:"transaction_uuid"`
	Catalog       passed `json:"catalog_uuid"`
	Code          passed `json:"code_id"`
	Job           passed `json:"job_id"`
	Cached        passed `json:"cached_catalog_status"`
	Noop          bool   `json:"noop"`
	NoopPending   passed `json:"noop_pending"`
	Corrective    passed `json:"corrective_change"`
	Logs          []struct {
		File    passed `json:"file"`
		Line    passed `json:"line"`
		Level   passed `json:"level"`
		Message passed `json:"message"`
		Source  passed `json:"source"`
		Tags    passed `json:"tags"`
		Time    passed `json:"time"`
	} `json:"logs"`
}

// metrics holds a category's values, each as its name, its label and its number.
type metrics struct {
	Name   string      `json:"name"`
	Values [][3]passed `json:"values"`
}

type resourcePlace struct {
	Skipped     bool   `json:"skipped"`
	Type        passed `json:"resource_type"`
	File        passed `json:"file"`
	Line        passed `json:"line"`
	Containment passed `json:"containment_path"`
	Corrective  passed `json:"corrective_change"`
}

type resourceStatus struct {
	resourcePlace
	Title  rubyText `json:"title"`
	Time   passed   `json:"time"`
	Events []struct {
		eventKind
		Time     passed   `json:"time"`
		Desired  rubyText `json:"desired_value"`
		Previous rubyText `json:"previous_value"`
	} `json:"events"`
}

type eventKind struct {
	Status     passed `json:"status"`
	Name       passed `json:"name"`
	Property   passed `json:"property"`
	Message    passed `json:"message"`
	Corrective passed `json:"corrective_change"`
}

// rubyText is any value, as Ruby's to_s gives it.
type rubyText string

func (t *rubyText) UnmarshalJSON(text []byte) error {
	if text[0] == '"' {
		return json.Unmarshal(text, (*string)(t))
	}
	decoded, err := decode.JSON(string(text))
	if err == nil {
		*t = rubyText(value.RubyText(decoded))
	}
	return err
}

// ParseReport reads the JSON that an agent sends.
func ParseReport(text []byte) (*Report, error) {
	report := &Report{}
	if err := json.Unmarshal(text, report); err != nil {
		return nil, err
	} else if report.Environment == "" {
		return nil, errors.New("it names no environment")
	}
	return report, nil
}

// Outcome is the run's status, if that is one that Puppet has.
func (r *Report) Outcome() string {
	if slices.Contains([]string{"changed", "unchanged", "failed"}, r.Status) {
		return r.Status
	}
	return "unknown"
}

type storedMetric struct {
	Category string `json:"category"`
	Name     passed `json:"name"`
	Value    passed `json:"value"`
}

type storedResource struct {
	resourcePlace
	Title  rubyText      `json:"resource_title"`
	Time   passed        `json:"timestamp"`
	Events []storedEvent `json:"events"`
}

type storedEvent struct {
	eventKind
	Time passed   `json:"timestamp"`
	New  rubyText `json:"new_value"`
	Old  rubyText `json:"old_value"`
}

// Command stores the report. As by the terminus's default, it leaves out the resources that were left alone.
func (r *Report) Command(run Run) (*Command, error) {
	body := struct {
		asSent
		Certname  string           `json:"certname"`
		Version   rubyText         `json:"configuration_version"`
		Producer  string           `json:"producer"`
		Produced  string           `json:"producer_timestamp"`
		Start     string           `json:"start_time"`
		End       string           `json:"end_time"`
		Metrics   []storedMetric   `json:"metrics"`
		Resources []storedResource `json:"resources"`
	}{r.asSent, r.Host, r.Version, run.Producer, wireTime(run.Time), wireTime(r.Time), wireTime(r.Time), []storedMetric{}, []storedResource{}}
	for _, category := range slices.Sorted(maps.Keys(r.Metrics)) {
		for _, metric := range r.Metrics[category].Values {
			body.Metrics = append(body.Metrics, storedMetric{r.Metrics[category].Name, metric[0], metric[2]})
			var seconds float64
			if category == "time" && string(metric[0]) == `"total"` && json.Unmarshal(metric[2], &seconds) == nil {
				body.End = wireTime(r.Time.Add(time.Duration(seconds * float64(time.Second))))
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.Statuses)) {
		status := r.Statuses[name]
		if len(status.Events) == 0 && !status.Skipped {
			continue
		}
		resource := storedResource{status.resourcePlace, status.Title, status.Time, []storedEvent{}}
		for _, event := range status.Events {
			resource.Events = append(resource.Events, storedEvent{event.eventKind, event.Time, event.Desired, event.Previous})
		}
		body.Resources = append(body.Resources, resource)
	}
	text, err := json.Marshal(&body)
	return &Command{"store_report", 8, r.Host, run.Time, text}, err
}
