package host

import (
	"fmt"
	"sync"

	"troupe/pkg/catalog"
)

// Export is a resource that a node exports.
type Export struct {
	Node     string
	Resource catalog.Resource
}

// ExportList is the exports of one type. It never changes, so all compiles share it and its indexes. The nil one is empty.
type ExportList struct {
	all     []Export
	indexes sync.Map // from an attribute to a func() map[any][]int32
}

// NewExportList takes some exports over, in the order in which they are collected.
func NewExportList(all []Export) *ExportList { return &ExportList{all: all} }

// All returns the exports, which the caller must not change.
func (l *ExportList) All() []Export {
	if l == nil {
		return nil
	}
	return l.all
}

// With returns the sorted positions of at least those exports that have a "tag", a "title" or a
// parameter of some value, as package catalog holds it. The caller must not change them.
func (l *ExportList) With(attribute string, value any) []int32 {
	if l == nil {
		return nil
	}
	index, found := l.indexes.Load(attribute)
	if !found {
		index, _ = l.indexes.LoadOrStore(attribute, sync.OnceValue(func() map[any][]int32 { return l.index(attribute) }))
	}
	return index.(func() map[any][]int32)()[indexKey(value)]
}

func (l *ExportList) index(attribute string) map[any][]int32 {
	index := map[any][]int32{}
	for i := range l.all {
		add := func(value any) {
			key := indexKey(value)
			if known := index[key]; len(known) == 0 || known[len(known)-1] != int32(i) {
				index[key] = append(known, int32(i))
			}
		}
		switch resource := &l.all[i].Resource; attribute {
		case "tag":
			for _, tag := range resource.Tags {
				add(tag)
			}
		case "title":
			add(resource.Title)
		default:
			if value, present := resource.Parameters.Get(attribute); present {
				add(value)
			}
		}
	}
	return index
}

// indexKey is the same for values that are equal, and differs for most others.
func indexKey(value any) any {
	switch value := value.(type) {
	case string, int64, bool:
		return value
	case int:
		return int64(value)
	case []string:
		return fmt.Sprint(value)
	case []any:
		keys := make([]any, len(value))
		for i, item := range value {
			keys[i] = indexKey(item)
		}
		return fmt.Sprint(keys)
	}
	return nil
}
