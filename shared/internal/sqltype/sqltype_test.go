package sqltype

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestATypeIsTakenApart(t *testing.T) {
	date := DataType{Base: "DATE"}
	for text, want := range map[string]DataType{
		"DATE":                           date,
		"DECIMAL(18, 2)":                 {Base: "DECIMAL", Precision: 18, Scale: 2},
		"TIMESTAMP(6) WITH TIME ZONE":    {Base: "TIMESTAMP WITH TIME ZONE", Precision: 6},
		"MAP(DATE, ARRAY(DATE))":         {Base: "MAP", Fields: []Field{{Type: date}, {Type: DataType{Base: "ARRAY", Fields: []Field{{Type: date}}}}}},
		`ROW(DAY DATE, "A,""B) C" DATE)`: {Base: "ROW", Fields: []Field{{"day", date}, {`a,"b) c`, date}}},
		"ROW(INTERVAL DAY TO SECOND, TIME(3) WITH TIME ZONE)": {Base: "ROW", Fields: []Field{
			{Type: DataType{Base: "INTERVAL DAY TO SECOND"}}, {Type: DataType{Base: "TIME WITH TIME ZONE", Precision: 3}},
		}},
	} {
		assert.Equal(t, want, Parse(text), text)
	}
}
