package released

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/tablemount/tablemount/shared/config"
)

func TestTheConfigurationKeepsItsReleasedKeys(t *testing.T) {
	Keep(t, "../../../contract/released/configuration.txt", keysOf("", reflect.ValueOf(config.Default())))
}

// keysOf lists each key under path with its type, and its default where it has one.
func keysOf(path string, v reflect.Value) (facts []string) {
	switch t := v.Type(); t.Kind() {
	case reflect.Pointer:
		if v.IsNil() {
			v = reflect.New(t.Elem())
		}
		return keysOf(path, v.Elem())
	case reflect.Slice:
		return keysOf(path+"[]", reflect.Zero(t.Elem()))
	case reflect.Map:
		return keysOf(path+".*", reflect.Zero(t.Elem()))
	case reflect.Struct:
		for field, value := range v.Fields() {
			switch name, options, _ := strings.Cut(field.Tag.Get("yaml"), ","); {
			case !field.IsExported() || name == "-":
			case options == "inline":
				facts = append(facts, keysOf(path, value)...)
			default:
				facts = append(facts, keysOf(strings.TrimPrefix(path+"."+cmp.Or(name, strings.ToLower(field.Name)), "."), value)...)
			}
		}
		return facts
	}
	kind := v.Kind().String()
	if v.Type() == reflect.TypeFor[time.Duration]() {
		kind = "duration"
	}
	if v.IsZero() {
		return []string{path + " " + kind}
	}
	return []string{fmt.Sprintf("%s %s = %v", path, kind, v)}
}
