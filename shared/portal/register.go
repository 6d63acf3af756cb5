package portal

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/operations"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
	"github.com/tablemount/tablemount/shared/registry"
)

// The largest text file, and folder, that is inspected whenever its page is opened.
const (
	unaskedPreviewBytes = 16 << 20
	unaskedPreviewParts = 100
)

// registerCard is the form that makes a new table of a file, with its preview. Its
// problem is why the last request failed, or else why the preview says that registering would.
type registerCard struct {
	form
	// Version and Size are the file's.
	Version     int
	Size        int64
	OfParts     bool
	Connections []registry.TableConnection
	Preview     *registry.Shown
	Grid        *grid
	Lines       []registry.SourceLine
	// Further is set when the file has tables, and Served when one of them reads this version.
	Further, Served bool
}

// Connection is the field for where the table goes.
func (c registerCard) Connection() field {
	choices := make([]choice, len(c.Connections))
	for i, to := range c.Connections {
		choices[i] = choice{Value: to.Name, Label: to.Name, Hint: to.Catalog + "." + to.Schema}
	}
	return c.Select("connection", "Connection", choices)
}

// TableName is the field for the table's name, which shows the one that a blank stands for.
func (c registerCard) TableName() field {
	name := c.Field("table_name")
	if c.Preview != nil && c.Preview.QueryTable != "" && name.Value == "" {
		name.Hint = tableName(c.Preview.QueryTable)
	}
	return name
}

// Follow is the field for following or pinning, which names the version that would be pinned.
func (c registerCard) Follow() field {
	follow := c.Field("follow")
	follow.Choices = slices.Clone(follow.Choices)
	follow.Choices[1].Label = fmt.Sprintf("Pin to version %d", c.Version)
	return follow
}

// ChoicesAtFault reports whether the file could be a table with other choices.
func (c registerCard) ChoicesAtFault() bool {
	return c.Served || len(c.changedUnder(typePrefix)) > 0 || slices.ContainsFunc(optionNames, func(field string) bool { return c.Get(field) != "" })
}

// Refused reports whether the problem is in the file, rather than in the request or the platform.
func (c registerCard) Refused() bool { return statusOf(c.Problem) == http.StatusUnprocessableEntity }

// OtherEncodings are the code pages to preview in place of the one that the text was read in.
func (c registerCard) OtherEncodings() []choice {
	if c.Problem.Code != "not_utf8" || (!c.Blames("encoding") && c.Get("encoding") == "") {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(codePages), func(page choice) bool { return page.Value == cmp.Or(c.Get("encoding"), codePages[0].Value) })
}

var codePages = []choice{
	{Value: "windows-1252", Label: "Western"}, {Value: "windows-1250", Label: "Central European"}, {Value: "windows-1251", Label: "Cyrillic"},
	{Value: "windows-1254", Label: "Turkish"}, {Value: "windows-1253", Label: "Greek"}, {Value: "windows-1257", Label: "Baltic"},
	{Value: "macintosh", Label: "Mac"}, {Value: "shift_jis", Label: "Japanese"}, {Value: "gbk", Label: "Chinese"}, {Value: "euc-kr", Label: "Korean"},
}

// MayBeCSV reports whether the form's fields for a CSV could apply.
func (c registerCard) MayBeCSV() bool {
	return c.Preview == nil || c.OfParts || c.Preview.Format.HasCells() || c.Blames("delimiter") || len(c.changedUnder(typePrefix)) > 0
}

// InWorkbook reports whether the columns have types whatever is ticked.
func (c registerCard) InWorkbook() bool {
	return c.Preview != nil && c.Preview.Format == report.XLSX && !c.OfParts
}

// Storage is the field for what the table reads, which shows a copy where nothing else can read the file.
func (c registerCard) Storage() field {
	storage := c.Field("storage")
	if c.Preview != nil && c.Preview.Storage == report.Copy {
		storage.Value = string(report.Copy)
	}
	return storage
}

// TypeFields returns the columns that can be given a type.
func (c registerCard) TypeFields() []typeField {
	if c.Preview == nil || (!c.Preview.Format.HasCells() && !c.OfParts) {
		return c.typeFields(nil)
	}
	return c.typeFields(c.Preview.Columns)
}

// startingChoices are those of a further table over a file. It has a name of its own, and
// reads the file as the visitor's table on this version does, or else as the one that follows it.
// Over somebody else's key, which may be overwritten, it reads a copy.
func startingChoices(own []registry.Table, file files.Description) url.Values {
	at := slices.IndexFunc(own, func(t registry.Table) bool { return t.Version == file.Version })
	if at < 0 {
		at = slices.IndexFunc(own, func(t registry.Table) bool { return t.Follow })
	}
	fields := url.Values{"tidy": tick(true)}
	if at >= 0 {
		fields = optionFields(own[at].Options)
		fields["tidy"] = tick(own[at].Tidy || !own[at].Typed)
		fields["connection"], fields["typed"] = []string{own[at].Connection}, tick(own[at].Typed && own[at].Format == report.CSV)
	}
	for n := 2; len(own) > 0 && !fields.Has("table_name"); n++ {
		name := fmt.Sprintf("%s_%d", tableName(own[len(own)-1].QueryTable), n)
		if !slices.ContainsFunc(own, func(t registry.Table) bool { return tableName(t.QueryTable) == name }) {
			fields.Set("table_name", name)
		}
	}
	fields.Set("follow", "true")
	fields.Set("storage", storageField(file.Kind == record.Object || fields.Get("storage") == string(report.Copy)))
	if file.Mode == record.All {
		fields.Set("on_bad_part", string(record.RefuseSet))
	}
	fields.Del("range") // which is of one sheet
	return fields
}

func (v *visit) registerCard(file files.Description, tables []registry.Table) (c registerCard, err error) {
	own := slices.DeleteFunc(slices.Clone(tables), func(t registry.Table) bool {
		return t.RegisteredBy != v.caller.Address && (v.caller.Admin || !t.CanUnregister)
	})
	start := startingChoices(own, file)
	c.form, c.Connections = v.form("register", start), v.registry.Grants().TableConnections(v.caller)
	c.Version, c.Size, c.OfParts, c.Further = file.Version, file.Size, file.Mode == record.All, len(tables) > 0
	c.Served = slices.ContainsFunc(tables, func(t registry.Table) bool { return t.Version == file.Version })

	quick := v.quickToInspect(file) && statusOf(c.Problem) < http.StatusInternalServerError
	if c.Preview = resultOf[registry.Shown](c.form); c.Preview != nil && (c.Preview.Version != file.Version || (quick && v.reply.Action != "preview")) {
		c.Preview, c.result, v.reply.Action = nil, nil, ""
	}
	if quick {
		if c.Preview, err = shownUnasked(v, c.form, "preview", (*visit).preview); errors.Is(err, errAwaited) {
			return c, err
		}
	}
	if c.InWorkbook() && !c.ticked("typed") {
		c.Del("tidy") // as it was previewed, before the file was known to have types
	}
	if base, unnamed := registry.NameFor(v.caller.Persona, "", file.Name); unnamed == nil && len(own) > 0 && c.InWorkbook() {
		c.nameAfterSheet(base, start.Get("table_name"), tables)
	}
	_, mistyped := c.declaredTypes()
	c.Problem = cmp.Or(c.Problem, v.explain(cmp.Or(err, mistyped)))
	v.illustrate(&c)
	return c, nil
}

// nameAfterSheet offers a further table of a workbook the name that mount --all-sheets would give it. A name that it would never offer stays.
func (c registerCard) nameAfterSheet(base, numbered string, tables []registry.Table) {
	nameOf := func(sheet string) string {
		name := base + "_" + registry.Slug(sheet)
		if registry.Slug(sheet) == "" || slices.ContainsFunc(tables, func(t registry.Table) bool { return tableName(t.QueryTable) == name }) {
			return numbered
		}
		return name
	}
	book, name := c.Preview.Workbook, c.Get("table_name")
	if book == nil || len(book.Sheets) < 2 {
		return
	}
	for _, sheet := range book.Sheets {
		if name == numbered || name == nameOf(sheet.Name) {
			c.Set("table_name", nameOf(book.Sheet))
		}
	}
}

func (v *visit) quickToInspect(file files.Description) bool {
	if strings.HasSuffix(strings.ToLower(file.Key), ".parquet") {
		return true // only its footer is read
	}
	return file.Version > 0 && file.Parts <= unaskedPreviewParts && file.Size <= min(unaskedPreviewBytes, v.registry.Config.Work.InlineBytes)
}

// illustrate adds the file's first rows and its offending lines. The page is of use without either.
func (v *visit) illustrate(c *registerCard) {
	version := files.Current
	options, _ := c.options() // a mistyped one is the form's problem already
	if preview := c.Preview; preview != nil {
		if refused := preview.Refusal(); refused != nil && c.Problem == nil {
			c.Problem = refusal.ProblemOf(refused)
		}
		if version = preview.Version; preview.Dialect != nil {
			options.Encoding = preview.Dialect.Encoding
		}
		if len(preview.Columns) > 0 {
			c.Grid = previewGrid(*preview)
		}
	}
	if c.Problem == nil || c.Problem.Line == 0 {
		return
	}
	numbers := c.Problem.Lines
	if len(numbers) == 0 {
		numbers = []int64{c.Problem.Line}
	}
	var err error
	if c.Lines, err = v.registry.Previews().OffendingLines(v.ctx, v.caller, v.file(), version, options, numbers); err != nil && refusal.In(err) == nil {
		v.log.WarnContext(v.ctx, "left out of a page", "what", "offending lines", "error", err)
	}
}

// declaredTypes returns the types that were given and exist, and refuses the first that does not.
func (f form) declaredTypes() (types map[string]string, mistyped error) {
	types = f.changedUnder(typePrefix)
	for _, column := range slices.Sorted(maps.Keys(types)) {
		if _, err := registry.DeclaredType(column, types[column]); err != nil && types[column] != "" {
			refusal.In(err).Columns = []string{column}
			mistyped = cmp.Or(mistyped, err)
			delete(types, column)
		}
	}
	return types, mistyped
}

// choices returns what the form asks for, without any type that does not exist.
func (f form) choices() (c registry.Choices, err error) {
	c = registry.Choices{
		TableName: strings.TrimSpace(f.Get("table_name")), Follow: new(f.Get("follow") != "false"), Repair: f.ticked("repair"), Typed: f.ticked("typed"),
		OnSchemaChange: record.SchemaRule(f.Get("on_schema_change")), OnBadPart: record.BadPartRule(f.Get("on_bad_part")),
	}
	c.Storage = f.storage()
	c.ColumnTypes, _ = f.declaredTypes()
	c.Tidy = f.ticked("tidy") && (c.Typed || len(c.ColumnTypes) > 0) // the box starts ticked, for when types are asked for
	watch, badWatch := f.watchChanges(record.Watch{})
	c.Watch = watch.ApplyTo(record.Watch{})
	c.Options, err = f.options()
	return c, cmp.Or(err, badWatch)
}

func (v *visit) preview(f form) (out operations.Outcome[registry.Shown], err error) {
	req := registry.PreviewRequest{Connection: f.Get("connection")}
	if req.Choices, err = f.choices(); err != nil {
		return out, err
	}
	return v.runner.Show(v.ctx, v.caller, v.file(), req)
}

func (v *visit) repairAndRegister(f form) (operations.Outcome[registry.Table], error) {
	f.Set("repair", "true")
	return v.register(f)
}

func (v *visit) register(f form) (out operations.Outcome[registry.Table], err error) {
	req := registry.Request{Connection: f.Get("connection")}
	req.Choices, err = f.choices()
	_, mistyped := f.declaredTypes()
	shown, badVersion := f.number("version", "A version")
	if err = cmp.Or(err, mistyped, badVersion); err != nil {
		return out, err
	}
	held, _ := v.registry.Previews().Replaces(v.ctx, v.caller, v.file(), req) // registering meets any error again, and audits it
	if req.Replace = new(false); !*req.Follow {
		req.Version = shown
	}
	if held != nil {
		file, err := v.registry.Files.Describe(v.ctx, v.caller, v.file())
		if err == nil {
			err = v.confirm(v.replacing(*held, file, cmp.Or(req.Version, file.Version)))
		}
		if err != nil {
			return out, err
		}
		req.IfVersion, *req.Replace = file.Version, held.Table.File.ID != file.ID || held.TakesOver
	}
	return v.runner.Register(v.ctx, v.caller, v.file(), req)
}

func (v *visit) replacing(held registry.Replacement, file files.Description, version int) question {
	t := held.Table
	q := question{Heading: fmt.Sprintf("Replace %s?", t.QueryTable), Button: "Replace the table"}
	q.add("It has %s, and %s.", count(t.RowCount, "row"), standing(t, t.File.Shown()))
	if t.File.ID == file.ID {
		q.add("Its readers will get version %d instead.", version)
	} else {
		q.add("Its readers will get version %d of this other file, %s, instead. Its history ends.", version, shownAs(file))
	}
	if held.TakesOver {
		q.add("You take it over from %s.", t.RegisteredBy)
	}
	if len(held.Choices) > 0 {
		q.add("Its choices change: %s.", words(strings.Join(held.Choices, "; ")))
	}
	q.add("To keep it, cancel and choose another name.")
	return q
}

func (v *visit) registered(_ form, table registry.Table) error {
	return v.arrive(table, "Registered "+tableName(table.QueryTable)+".")
}
