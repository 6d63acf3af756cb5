package trino

import (
	"math"
	"strings"

	driver "github.com/trinodb/trino-go-client/trino"

	"github.com/tablemount/tablemount/shared/internal/sqltype"
)

// jsonCell gives a column's value the shape it has in JSON. An ARRAY or a MAP without a ROW in it stays as the engine wrote it.
func jsonCell(value any, sqlType string) any {
	if collection := strings.HasPrefix(sqlType, "ARRAY(") || strings.HasPrefix(sqlType, "MAP("); collection && !strings.Contains(sqlType, "ROW(") {
		return value
	}
	return jsonValue(value, sqlType)
}

// jsonValue needs the SQL type beside the value, since times come as text.
func jsonValue(value any, sqlType string) any {
	switch v := value.(type) {
	case string:
		if isTemporal(sqlType) {
			return shortTime(v)
		}
	case float64:
		switch {
		case math.IsNaN(v):
			return "NaN"
		case math.IsInf(v, 1):
			return "Infinity"
		case math.IsInf(v, -1):
			return "-Infinity"
		}
	case []any:
		element := sqltype.Argument(sqlType, 0)
		for i := range v {
			v[i] = jsonValue(v[i], element)
		}
	case map[string]any:
		element := sqltype.Argument(sqlType, 1)
		for key := range v {
			v[key] = jsonValue(v[key], element)
		}
	case driver.Row:
		fields := make(map[string]any, v.Len())
		for i := range v.Len() {
			fields[v.Name(i)] = jsonValue(v.Value(i), fieldType(sqltype.Argument(sqlType, i), v.Name(i)))
		}
		return fields
	}
	return value
}

// fieldType drops the name, quoted or not, from a field of a ROW type.
func fieldType(field, name string) string {
	name = strings.ToUpper(name)
	return strings.TrimPrefix(strings.TrimPrefix(field, Identifier(name)+" "), name+" ")
}
