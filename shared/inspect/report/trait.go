package report

// Trait is what one part of a folder brings to a column. It holds no value, so parts that are alike have the same.
type Trait struct {
	Name string `json:"name"`
	// Fit is how the part reads alone.
	Fit
	// Notation is the one that the part's own values or the options decide.
	Notation Notation `json:"notation,omitempty"`
	// Under is how it reads otherwise, if other parts settle a notation.
	Under map[Notation]Fit `json:"under,omitempty"`
	// Declared is the key of Typing.Declared that names the column.
	Declared string   `json:"declared,omitempty"`
	JSONText []string `json:"json_text,omitempty"`
}

// Fit is the narrowest type of some values.
type Fit struct {
	// Type may be or hold Void, or a ROW without fields. It is empty if the values do not fit the type that is declared.
	Type Type `json:"type"`
	// Digits is at least how many a number has before its point, or 0 if only the type says.
	Digits int `json:"digits,omitempty"`
	// Inexact is set when a DOUBLE would change one of the numbers.
	Inexact bool   `json:"inexact,omitempty"`
	Unit    string `json:"unit,omitempty"`
	// Remarks are as a Column's, unless the type is VARCHAR.
	Remarks []string `json:"remarks,omitempty"`
}

// Void stands in a Fit for what has shown no type yet.
const Void Type = "UNKNOWN"

// YesAndNo is the notation, in a Trait, of a column whose Y or N is an answer.
const YesAndNo Notation = "yes_and_no"

// FitUnder returns how the part reads where a notation, or none, is settled.
func (t Trait) FitUnder(settled Notation) Fit {
	if fit, differs := t.Under[settled]; differs {
		return fit
	}
	return t.Fit
}

// IsDateOrder reports whether n is about dates.
func (n Notation) IsDateOrder() bool { return n == DayFirst || n == MonthFirst }
