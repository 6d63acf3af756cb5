package trino

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTextStaysTextInSQL(t *testing.T) {
	for _, c := range []struct{ text, identifier, literal, typed string }{
		{"store_1", `"store_1"`, `'store_1'`, `store_1`},
		{"", `""`, `''`, `""`},
		{"order", `"order"`, `'order'`, `"order"`},
		{"orders", `"orders"`, `'orders'`, `orders`},
		{"on or", `"on or"`, `'on or'`, `"on or"`},
		{"1st", `"1st"`, `'1st'`, `"1st"`},
		{"a\n", "\"a\n\"", "'a\n'", "\"a\n\""},
		{`o'b "x"\`, `"o'b ""x""\"`, `'o''b "x"\'`, `"o'b ""x""\"`},
	} {
		assert.Equal(t, c.identifier, Identifier(c.text))
		assert.Equal(t, c.literal, Literal(c.text))
		assert.Equal(t, c.typed != c.text, NeedsQuotes(c.text), c.text)
		name := Name{Catalog: "c", Schema: "s", Table: c.text}
		assert.Equal(t, `"c"."s".`+c.identifier, name.SQL())
		assert.Equal(t, "c.s."+c.typed, name.String())
	}
}
