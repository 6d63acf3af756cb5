package csv

import (
	"bytes"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// What reports call a row that sums others, in lower case.
var (
	subtotalWords = strings.Fields(`subtotal subtotals subtotale subtotaal zwischensumme teilergebnis delsumma delsum välisumma mezisoučet 小計 小计 소계`)
	totalWords    = append(strings.Fields(`total totals totale totali totaal totalen totaux totales totais totalt grandtotal eindtotaal
		sum summe summen summa somme somma soma suma gesamt gesamtsumme gesamtergebnis gesamtbetrag endsumme insgesamt ialt yhteensä kokku kopā viso
		razem ogółem łącznie celkem součet spolu összesen végösszeg ukupno toplam итого итог всего разом всього общо укупно σύνολο
		合計 合计 总计 總計 総計 总和 計 합계 총계 المجموع الإجمالي مجموع סך कुल jumlah tổng รวม`), subtotalWords...)
	// qualifiers may stand beside such a word in a label that could be no name.
	qualifiers = strings.Fields(`grand overall all sub sous général general geral generale complessivo genel общий cộng i alt`)
)

// spellings has the totalWords in lower case, in upper case and with a capital.
var spellings = func() map[string]bool {
	all := map[string]bool{"SubTotal": true, "GrandTotal": true}
	for _, word := range totalWords {
		first, size := utf8.DecodeRuneInString(word)
		all[word], all[strings.ToUpper(word)], all[string(unicode.ToUpper(first))+word[size:]] = true, true, true
	}
	return all
}()

// edges has the first and the last bytes of each, so that most cells are passed over at once.
var edges = func() (known [1 << 14]bool) {
	for _, word := range slices.AppendSeq([]string{"Grand", "GRAND", "All", "Overall", "I alt", "i alt"}, maps.Keys(spellings)) {
		known[edgeOf([]byte(word))], known[edgeOf([]byte(word[len(word)-edgeBytes:]))] = true, true
	}
	return known
}()

const edgeBytes = 3

func edgeOf(text []byte) uint32 {
	return (uint32(text[0]) | uint32(text[1])<<8 | uint32(text[2])<<16) * 0x9E3779B1 >> 18
}

// mayBeLabel reports whether a cell may start or end with one of the words, or has a label's punctuation there.
func mayBeLabel(cell []byte) bool {
	n := len(cell)
	if n < edgeBytes || n > sampleLength {
		return false
	}
	return edges[edgeOf(cell)] || edges[edgeOf(cell[n-edgeBytes:])] || cell[0] == ' ' || cell[0] == '*' || cell[n-1] == ':' || cell[n-1] == ' '
}

func isWordByte(b byte) bool { return b|0x20-'a' < 26 || b >= utf8.RuneSelf }

// mentionsTotal reports whether text has one of the totalWords.
func mentionsTotal(text []byte) bool {
	const longestWord = 32
	for i := 0; i+edgeBytes <= len(text); i++ {
		if (i > 0 && isWordByte(text[i-1])) || !edges[edgeOf(text[i:])] {
			continue
		}
		word := text[i:min(len(text), i+longestWord)]
		if bytes.EqualFold(word[:min(len(word), len("i alt"))], []byte("i alt")) { // Danish, whose words mean little apart
			return true
		}
		if end := bytes.IndexFunc(word, isNoLetter); end >= 0 {
			word = word[:end]
		}
		if spellings[string(word)] {
			return true
		}
	}
	return false
}

func isNoLetter(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsMark(r) }

// label is a cell that names a total.
type label struct {
	column int
	text   string
	// bare is set when it has no other word, as "Total Energies" and "North total" have.
	bare bool
	// certain is set when no company or category is called so.
	certain bool
	partial bool // it says subtotal
}

// labelOf looks at a row's first few values.
func labelOf(cells [][]byte) (l label, found bool) {
	const looked = 4
	seen := 0
	for i, cell := range cells {
		if len(cell) == 0 {
			continue
		}
		if mayBeLabel(cell) && (string(cell) == "All" || string(cell) == "Overall" || mentionsTotal(cell)) {
			return describeLabel(i, string(bytes.TrimSpace(cell))), true
		}
		if seen++; seen == looked {
			break
		}
	}
	return l, false
}

func describeLabel(column int, text string) label {
	l := label{column: column, text: text, bare: true, certain: strings.Contains(text, ":")}
	for _, word := range strings.FieldsFunc(strings.ToLower(text), isNoLetter) {
		qualifies := slices.Contains(qualifiers, word)
		l.bare = l.bare && (qualifies || slices.Contains(totalWords, word))
		l.certain = l.certain || word == "grand"
		l.partial = l.partial || word == "sub" || word == "sous" || slices.Contains(subtotalWords, word)
	}
	return l
}

const (
	rowWords    = `rows|records|zeilen|datensätze|lignes|filas|registros|righe`
	wholeNumber = `(\d+|\d{1,3}(?:[,.]\d{3})+)`
)

// These are matched against a row's cells, joined with spaces.
var (
	// printersMark is what a program prints under a report.
	printersMark = regexp.MustCompile(`(?i)^\W*(` +
		`(page|seite|página|pagina|sida|side|strona|стр\.?|страница)\W*\d|` +
		`((report|data|file|this \w+( was)?|date|last) )?(generated|printed|exported|downloaded|created|produced|prepared|extracted|retrieved|updated|refreshed)` +
		`( (on|at|by|from|with|using|date|time)\b|\W*\d|:)|(report|print|export|run) (date|time|on|at|by)\b|as (of|at) .*\d|` +
		`(erstellt|gedruckt|exportiert|généré|imprimé|édité|generado|impreso|gerado|generato|stampato|gegenereerd|aangemaakt)(\s|:)|` +
		`(sources?|notes?|quelle|stand|fuente|fonte|bron|disclaimer) ?:|copyright\W*(c\b|\d)|no (\w+ ){1,3}(found|available|returned)|(closing|ending|opening) balance|kontostand|(end)?saldo\b|end of (the )?(report|file|data|statement|list)|(end|eof|confidential)\W*$)|` +
		`^\W*©`)
	rule = regexp.MustCompile("^[-=_*`]{3}[-=_*+ ]*$")
	// rowCount has the number of rows in one of its groups.
	rowCount = regexp.MustCompile(`(?i)^\W*(?:(?:(?:total|number of|no\.? of|anzahl) )*(?:` + rowWords + `|(?:row |record |line )?count|trailer|anzahl)` +
		`(?: returned| exported| total)?[ :=]+` + wholeNumber + `|(?:total[ :=(]+)?` + wholeNumber + ` (?:` + rowWords + `|row|record|row\(s\))(?: [a-z]+){0,2})[ .)*]*$`)
	// statistic is a row that may follow a total.
	statistic = regexp.MustCompile(`(?i)^\W*(average|avg|mean|median|min(imum)?|max(imum)?|count|durchschnitt|mittelwert|moyenne|promedio|media|média)\W*$`)
)
