package types

import (
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/value"
)

var annotationType = builtInObject("Annotation")

// Annotation returns the annotation of type t that target has, or nil.
func Annotation(t value.Type, target value.Value) value.Value {
	if declared := declaredAnnotation(t, target); declared != nil {
		return New(Env{}, t, []value.Value{declared})
	}
	if object, ok := target.(*Instance); ok {
		return object.annotations.Get(t)
	}
	return nil
}

// Annotate gives target an annotation of type t with these attributes, and
// returns it. With nil attributes it removes the annotation, and returns that.
func Annotate(t value.Type, target value.Value, attributes *value.Hash) value.Value {
	if declaredAnnotation(t, target) != nil {
		diag.Failf("the annotation %s is part of the definition of %s, and cannot change", Name(t), asType(target).label())
	}
	// Only an instance has an identity, and belongs to one compile.
	object, ok := target.(*Instance)
	if !ok {
		panic(diag.Decline("annotating a %s", value.TypeName(target)))
	}
	object.annotations = object.annotations.Copy(1)
	if attributes == nil {
		removed := object.annotations.Get(t)
		object.annotations.Delete(t)
		return value.OrUndef(removed)
	}
	annotation := New(Env{}, t, []value.Value{attributes})
	object.annotations.Put(t, annotation)
	return annotation
}

func declaredAnnotation(t value.Type, target value.Value) value.Value {
	if annotated := asType(target); annotated != nil && annotated.kind == kObject {
		return annotated.object.annotations.Get(t)
	}
	return nil
}
