package redact

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/dumpscan/dumpscan/patterns"
)

type visit struct {
	address uintptr
	of      reflect.Type
}

// isText tells free text from the named string types, whose values are our own words.
func isText(t reflect.Type) bool {
	return t == reflect.TypeFor[string]() || t == reflect.TypeFor[patterns.Command]()
}

// ourFields hold our own words in a plain string, and programs match on them.
var ourFields = []string{"Pattern", "Fingerprint", "Detectors"}

// eachText replaces every text under v, in an order that is the same on every run.
func eachText(v reflect.Value, seen map[visit]bool, replace func(string) string) {
	switch v.Kind() {
	case reflect.String:
		if v.Len() > 0 && v.CanSet() && isText(v.Type()) {
			if text := replace(v.String()); text != v.String() {
				v.SetString(text)
			}
		}
	case reflect.Pointer:
		if at := (visit{v.Pointer(), v.Type()}); !v.IsNil() && !seen[at] {
			seen[at] = true
			eachText(v.Elem(), seen, replace)
		}
	case reflect.Interface:
		eachText(v.Elem(), seen, replace)
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() && !slices.Contains(ourFields, field.Name) {
				eachText(value, seen, replace)
			}
		}
	case reflect.Slice, reflect.Array:
		// The kinds before Array are numbers.
		for i := 0; i < v.Len() && v.Type().Elem().Kind() >= reflect.Array; i++ {
			eachText(v.Index(i), seen, replace)
		}
	case reflect.Map:
		for _, key := range slices.SortedFunc(v.Seq(), compareKeys) {
			value := reflect.New(v.Type().Elem()).Elem()
			value.Set(v.MapIndex(key))
			eachText(value, seen, replace)
			v.SetMapIndex(key, value)
		}
	}
}

func compareKeys(a, b reflect.Value) int {
	switch {
	case a.CanInt():
		return cmp.Compare(a.Int(), b.Int())
	case a.CanUint():
		return cmp.Compare(a.Uint(), b.Uint())
	}
	return cmp.Compare(a.String(), b.String())
}
