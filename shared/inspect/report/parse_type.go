package report

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/tablemount/tablemount/shared/inspect/csv/values"
	"github.com/tablemount/tablemount/shared/refusal"
)

var typesByName = map[string]Type{
	"VARCHAR": Varchar, "STRING": Varchar, "TEXT": Varchar,
	"BIGINT": Bigint, "INTEGER": "INTEGER", "INT": "INTEGER", "SMALLINT": "SMALLINT", "TINYINT": "TINYINT",
	"DOUBLE": Double, "DOUBLE PRECISION": Double,
	"BOOLEAN": Boolean, "BOOL": Boolean,
	"DATE": Date, "TIMESTAMP": Timestamp, "TIMESTAMP(6)": Timestamp,
}

var decimalPattern = regexp.MustCompile(`^(?:DECIMAL|NUMERIC) ?\( ?(\d{1,2}) ?(?:, ?(\d{1,2}) ?)?\)$`)

// ParseType reads a type that a caller declared for a CSV column, in any case.
func ParseType(text string) (Type, error) {
	name := strings.ToUpper(strings.Join(strings.Fields(text), " "))
	if t, ok := typesByName[name]; ok {
		return t, nil
	}
	if precision, scale, ok := Type(name).Decimal(); ok {
		if precision < 1 || precision > values.MaxDigits || scale > precision {
			return "", refusal.Invalid("The type %q needs a precision from 1 to %d, and a scale no larger than that.",
				text, values.MaxDigits)
		}
		return DecimalType(precision, scale), nil
	}
	return "", refusal.Invalid("A column cannot be declared as %.60q. The types are VARCHAR, BIGINT, INTEGER, SMALLINT, "+
		"TINYINT, DECIMAL(precision,scale), DOUBLE, BOOLEAN, DATE and TIMESTAMP.", text)
}

// CastsFromText reports whether t is a type that a CSV column can have.
func (t Type) CastsFromText() bool {
	_, err := ParseType(string(t))
	return err == nil
}

// DecimalType returns DECIMAL(precision,scale).
func DecimalType(precision, scale int) Type {
	return Type(fmt.Sprintf("DECIMAL(%d,%d)", precision, scale))
}

// Decimal returns the parameters of a DECIMAL, or false for any other type.
func (t Type) Decimal() (precision, scale int, ok bool) {
	parts := decimalPattern.FindStringSubmatch(string(t))
	if parts == nil {
		return 0, 0, false
	}
	precision, _ = strconv.Atoi(parts[1])
	scale, _ = strconv.Atoi(parts[2]) // a missing scale is 0
	return precision, scale, true
}
