package managed_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/config"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/managed"
	"github.com/tablemount/tablemount/shared/objectstore"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
	"github.com/tablemount/tablemount/shared/registry"
	"github.com/tablemount/tablemount/test/harness"
)

// feed is a table that subscribes to a drop folder of the same name.
type feed struct {
	harness.Managed
	t      *testing.T
	d      *harness.Deployment
	folder harness.File
}

// newFeed makes the table from the folder's first file, unless that is "".
func newFeed(t *testing.T, d *harness.Deployment, req managed.CreateRequest, first string) feed {
	f := feed{t: t, d: d}
	if first != "" {
		d.Drop(req.Name+"/0.csv", first)
	}
	if f.folder = d.Analyst.AddObject(req.Name+"/", "*.csv"); first != "" {
		req.Reference = f.folder.Reference
	}
	f.Managed = d.Analyst.CreateManaged(req, "", "")
	return f
}

func (f feed) edit(edit managed.Edit) managed.Table {
	return harness.Decode[managed.Table](f.d.Analyst.Do(http.MethodPatch, f.Path(""), edit), http.StatusOK)
}

func (f feed) subscribe(mode record.Mode, options *registry.OptionChanges) managed.Table {
	return f.edit(managed.Edit{Subscription: &managed.SubscriptionChoice{Reference: f.folder.Reference, Mode: mode, Options: options}})
}

func (f feed) mask(column string, clearance config.Level) {
	f.d.Admin.Do(http.MethodPatch, f.Path(""), managed.Edit{Columns: []managed.ColumnClearance{{Name: column, Clearance: clearance}}}).Is(http.StatusOK)
}

func (f feed) drop(name, content string) { f.d.Drop(f.Name+"/"+name, content).Deliver() }

func (f feed) rows() []string { return f.d.RowsOf(f.Managed) }

func (f feed) seenBy(c *harness.Client) managed.Table {
	return harness.Get[managed.Table](c, f.Path(""))
}

// history is oldest first.
func (f feed) history(c *harness.Client) []managed.Entry {
	entries := harness.Get[managed.History](c, f.Path("/history")).Entries
	slices.Reverse(entries)
	return entries
}

func (f feed) outcomes() (outcomes []string) {
	for _, e := range f.history(f.d.Admin) {
		outcome := fmt.Sprint(e.Version)
		if e.Skipped != nil {
			outcome += " " + string(e.Skipped.Code)
		}
		outcomes = append(outcomes, outcome)
	}
	return outcomes
}

func (f feed) write(req managed.WriteRequest) harness.Answer {
	req.Reference = f.folder.Reference
	return f.d.Analyst.Do(http.MethodPost, f.Path("/writes"), req)
}

func (f feed) requireWaits(code refusal.Code, why string) {
	f.t.Helper()
	table := f.seenBy(f.d.Admin)
	require.NotNil(f.t, table.SubscriptionStatus)
	require.Equal(f.t, managed.SubscriptionStatus{State: "waiting", Code: code, Reason: table.Subscription.Error}, *table.SubscriptionStatus)
	require.Contains(f.t, table.Subscription.Error, why)
}

func sql(t *testing.T, d *harness.Deployment, statement string) {
	require.NoError(t, harness.Exec(t.Context(), d.DatabaseURL, statement))
}

// nextSecond makes S3's time for the next object a later one.
func nextSecond() { time.Sleep(1100 * time.Millisecond) }

func TestASubscriptionReadsAsTheTableDid(t *testing.T) {
	d := setup(t)
	for name, c := range map[string]struct {
		options     report.Overrides
		first, next string
		want        []string
	}{
		"no_header":  {report.Overrides{NoHeader: new(true)}, "ann,a\n", "bob,b\n", []string{`["ann","a"]`, `["bob","b"]`}},
		"encoding":   {report.Overrides{Encoding: "shift_jis"}, "a\nx\n", "a\n\x93\x8c\x8b\x9e\n", []string{`["x"]`, `["東京"]`}},
		"delimiter":  {report.Overrides{Delimiter: "~"}, "a~b\nx~y\n", "a~b\np,q~r\n", []string{`["p,q","r"]`, `["x","y"]`}},
		"header_row": {report.Overrides{HeaderRow: 2}, "p,q\na,b\nx,y\n", "p,q\na,b\nv,w\n", []string{`["v","w"]`, `["x","y"]`}},
	} {
		f := newFeed(t, d, managed.CreateRequest{Name: name, Options: c.options}, c.first)
		shown := c.options
		shown.NoHeader = new(name == "no_header")
		assert.Equal(t, shown, f.subscribe(record.Append, nil).Subscription.Options, name)
		f.drop("1.csv", c.next)
		assert.Equal(t, c.want, f.rows(), name)
	}
}

func TestASubscriptionKeepsTheOptionsGivenOrWhatItsFirstLoadSettles(t *testing.T) {
	d := setup(t)
	given := newFeed(t, d, named("given"), "")
	d.Analyst.Do(http.MethodPatch, given.Path(""), managed.Edit{Subscription: &managed.SubscriptionChoice{
		Reference: given.folder.Reference, Options: &registry.OptionChanges{Encoding: new("klingon")},
	}}).Problem(http.StatusBadRequest, "invalid_request")
	given.subscribe(record.Append, &registry.OptionChanges{NoHeader: new(true), DecimalMark: new(",")})
	assert.Equal(t, ",", given.subscribe(record.Append, nil).Subscription.Options.DecimalMark, "subscribing again keeps them")
	given.drop("1.csv", "ann;1.000\n")
	assert.Equal(t, []string{`["ann",1000]`}, given.rows())

	settled := newFeed(t, d, named("settled"), "")
	settled.subscribe(record.Append, nil)
	settled.drop("1.csv", "ann,1\nbob,2\n")
	settled.drop("2.csv", "cat,\n")
	assert.Equal(t, []string{`["ann",1]`, `["bob",2]`, `["cat",null]`}, settled.rows())

	preview := harness.Decode[managed.Preview](d.Analyst.Do(http.MethodPost, settled.Path("/preview"), managed.PreviewRequest{Reference: settled.folder.Reference}), http.StatusOK)
	assert.EqualValues(t, 1, preview.RowCount, "a preview reads as the load would")
	assert.Equal(t, []string{"cat"}, preview.Columns[0].Samples)
	written := harness.Decode[managed.Entry](given.write(managed.WriteRequest{}), http.StatusOK)
	assert.Contains(t, written.Notes[0], "`decimal_mark` \",\"")
	assert.Equal(t, []string{`["ann",1000]`, `["ann",1000]`}, given.rows(), "so does a write")
}

func TestAMisreadFileDoesNotTurnAMaskedValueIntoAName(t *testing.T) {
	d := setup(t)
	folder := d.Analyst.AddObject("people/", "*.csv")
	f := feed{t: t, d: d, folder: folder, Managed: d.Analyst.CreateManaged(managed.CreateRequest{
		Name: "people", Options: report.Overrides{NoHeader: new(true)}, Columns: []managed.ColumnChoice{{Name: "column_2", Clearance: "restricted"}},
	}, "other.csv", "ann,asthma\n")}
	f.subscribe(record.Append, nil)
	f.drop("1.csv", "bob,measles\ncat,mumps\n")
	assert.Equal(t, []string{"1", "1 no_column_matches"}, f.outcomes())
	f.write(managed.WriteRequest{}).Problem(http.StatusUnprocessableEntity, "no_column_matches")
	for _, path := range []string{"", "/history"} {
		assert.NotContains(t, string(d.Other.Do(http.MethodGet, f.Path(path), nil).Body), "measles")
	}
	f.write(managed.WriteRequest{Version: 1, Options: report.Overrides{NoHeader: new(true)}}).Is(http.StatusOK)
	assert.Equal(t, []string{`["ann",null]`, `["bob",null]`, `["cat",null]`}, f.rows())

	accepted := harness.Decode[managed.Entry](d.Analyst.TryLoad(f.Managed, managed.WriteRequest{Accept: true}, "a.csv", "town\nely\n"), http.StatusOK)
	assert.Equal(t, []string{"Added town as VARCHAR."}, accepted.SchemaChanges)
	d.Analyst.TryLoad(f.Managed, managed.WriteRequest{}, "a.csv", "shire\nkent\n").Problem(http.StatusUnprocessableEntity, "no_column_matches")
}

func TestAColumnKeepsTheNotationThatWasFirstSettled(t *testing.T) {
	d := setup(t)
	m := d.Analyst.CreateManaged(named("t"), "a.csv", "id;day;sum\n1;31/01/2026;1.234,50\n")
	assert.Contains(t, fmt.Sprint(d.Analyst.Load(m, record.Append, "id;day;sum\n2;02/28/2026;0.25\n").Notes), "differs from earlier versions")
	d.Analyst.Load(m, record.Append, "id;day;sum\n3;03/04/2026;1.234\n")
	assert.Equal(t, []string{`[1,"2026-01-31","1234.50"]`, `[2,"2026-02-28","0.25"]`, `[3,"2026-04-03","1234.00"]`}, d.RowsOf(m))
}

func TestASubscriptionWaitsWhileTheRefusalIsNotTheFilesFault(t *testing.T) {
	for code, c := range map[refusal.Code]struct {
		why         string
		cause, mend func(feed)
	}{
		"no_primary_key": {"no primary key",
			func(f feed) { f.edit(managed.Edit{PrimaryKey: &[]string{}}) }, func(f feed) { f.edit(managed.Edit{PrimaryKey: &[]string{"id"}}) }},
		"column_masked": {"id",
			func(f feed) { f.mask("id", "restricted") }, func(f feed) { f.mask("id", "public") }},
		"prefix_not_granted": {"is not granted",
			func(f feed) { f.d.Config.Personas[0].Prefixes[0] += "else/"; f.d.Start() },
			func(f feed) { f.d.Config.Personas[0].Prefixes[0] = "s3://" + f.d.DropBucket + "/"; f.d.Start() }},
		"connection_not_granted": {"has no connection",
			func(f feed) { f.d.Config.Personas[0].Connections[0] = "shared"; f.d.Start() },
			func(f feed) { f.d.Config.Personas[0].Connections[0] = "scratch"; f.d.Start() }},
		"no_live_key": {"has no live one",
			func(f feed) {
				sql(f.t, f.d, "UPDATE api_keys SET revoked_at = now() WHERE address = '"+f.d.Analyst.Address+"'")
			},
			func(f feed) {
				_, _, err := auth.Keys{DB: f.d.App().Registry.DB, Config: f.d.Config}.Create(f.t.Context(), f.d.Analyst.Caller)
				require.NoError(f.t, err)
			}},
	} {
		t.Run(string(code), func(t *testing.T) {
			d := setup(t)
			f := newFeed(t, d, named("t", "id"), "id,n\n1,0\n")
			f.subscribe(record.Upsert, nil)
			c.cause(f)
			f.requireWaits(code, c.why)
			f.drop("1.csv", "id,n\n1,1\n2,1\n")
			f.drop("2.csv", "id,n\n1,2\n")
			d.Sweep()
			f.requireWaits(code, c.why)
			assert.Equal(t, []string{"1"}, f.outcomes())

			c.mend(f)
			d.Sweep()
			assert.Equal(t, []string{"[1,2]", "[2,1]"}, f.rows())
			assert.Equal(t, []string{"1", "2", "3"}, f.outcomes())
			after := f.seenBy(d.Admin)
			assert.Nil(t, after.SubscriptionStatus)
			assert.Empty(t, after.Subscription.Error)
		})
	}
}

func TestASkippedVersionIsKeptAndCanBeLoadedLater(t *testing.T) {
	d := setup(t)
	f := newFeed(t, d, managed.CreateRequest{Name: "t", Options: report.Overrides{Delimiter: "~"}}, "id~n\n1~1\n")
	f.subscribe(record.Append, nil)
	f.drop("1.csv", "id~n\n2~secret\n")
	f.drop("2.csv", "id~n\n3~3\n")
	require.Equal(t, []string{"1", "2 type_mismatch", "3"}, f.outcomes())

	whole, coded := f.history(d.Analyst)[1], f.history(d.Other)[1]
	assert.Contains(t, whole.Skipped.Reason, "line 2")
	assert.Equal(t, "It was refused as type_mismatch; those who may read the file can see why.", coded.Skipped.Reason)
	assert.Equal(t, harness.GrantedPrefix+"t/1.csv", coded.ObjectKey)
	assert.Contains(t, coded.Notes[0], "write that version of the file to the table, by append")
	assert.Empty(t, coded.SnapshotID)
	d.Admin.Do(http.MethodPost, f.Path("/rollback"), managed.RollbackRequest{ID: coded.ID}).Problem(http.StatusConflict, "change_skipped")

	f.write(managed.WriteRequest{Version: 9}).Problem(http.StatusNotFound, "version_not_found")
	f.write(managed.WriteRequest{Version: whole.Version, Widen: true}).Is(http.StatusOK)
	assert.Equal(t, []string{`[1,"1"]`, `[2,"secret"]`, `[3,"3"]`}, f.rows())
	assert.Empty(t, f.seenBy(d.Analyst).Subscription.Error)
	requireNoStaging(t, d)
}

func TestAnUpsertOfAnOlderVersionSaysWhichNewerOnesItWentOver(t *testing.T) {
	d := setup(t)
	f := newFeed(t, d, named("t", "id"), "id,n\n1,1\n")
	f.subscribe(record.Upsert, nil)
	f.drop("1.csv", "id,n\n1,two\n")
	f.drop("2.csv", "id,n\n1,3\n")
	assert.Contains(t, f.history(d.Analyst)[1].Notes[0], "replace those of later versions")

	older := harness.Decode[managed.Entry](f.write(managed.WriteRequest{Mode: record.Upsert, Version: 2, Widen: true}), http.StatusOK)
	assert.Contains(t, older.Notes[0], "in this order: 3.")
	newest := harness.Decode[managed.Entry](f.write(managed.WriteRequest{Mode: record.Upsert, Version: 3}), http.StatusOK)
	assert.NotContains(t, fmt.Sprint(newest.Notes), "newer versions")
	assert.Equal(t, []string{`[1,"3"]`}, f.rows())
}

func TestAChangeOfOneOptionKeepsTheRestOfASubscription(t *testing.T) {
	d := setup(t)
	req := named("t", "id")
	req.Options.Delimiter = "~"
	f := newFeed(t, d, req, "id~day\n1~2026-01-01\n")
	f.subscribe(record.Upsert, &registry.OptionChanges{Quote: new("'")})
	d.Analyst.Shell().Run("managed", "edit", "t", "--subscribe", f.folder.Reference, "--date-order", "dmy", "--quote", "").Exits(0)
	sub := f.seenBy(d.Analyst).Subscription
	assert.Equal(t, record.Upsert, sub.Mode)
	assert.Equal(t, report.Overrides{Delimiter: "~", DateOrder: "dmy", NoHeader: new(false)}, sub.Options)
}

func TestAReplaceWithAnOptionCorrectsAColumnsNotation(t *testing.T) {
	d := setup(t)
	const days = "day\n01/02/2026\n"
	m := d.Admin.CreateManaged(managed.CreateRequest{Name: "t", Options: report.Overrides{DateOrder: "mdy"}}, "a.csv", days)
	d.Admin.TryLoad(m, managed.WriteRequest{Mode: record.Replace, Options: report.Overrides{DateOrder: "dmy"}}, "b.csv", days).Is(http.StatusOK)
	d.Admin.TryLoad(m, managed.WriteRequest{Options: report.Overrides{DateOrder: "mdy"}}, "c.csv", "day\n05/06/2026\n").Is(http.StatusOK)
	d.Admin.Load(m, record.Append, "day\n03/04/2026\n")
	assert.Equal(t, []string{`["2026-02-01"]`, `["2026-04-03"]`, `["2026-05-06"]`}, d.RowsOf(m))
}

func TestTheSameBytesFromTheSameKeyAreLoadedOnce(t *testing.T) {
	d := setup(t)
	const one, two = "id\n1\n", "id\n2\n"
	f := newFeed(t, d, named("t"), one)
	f.subscribe(record.Append, nil)
	for _, drop := range [][2]string{{"0.csv", one}, {"0.csv", two}, {"0.csv", one}, {"other.csv", one}} {
		nextSecond()
		f.drop(drop[0], drop[1])
	}
	assert.Equal(t, []string{"1", "2 same_bytes", "3", "4", "5"}, f.outcomes())
	assert.Equal(t, []string{"[1]", "[1]", "[1]", "[2]"}, f.rows())
	assert.Contains(t, f.history(d.Other)[1].Skipped.Reason, "those of version 1")
	assert.Empty(t, f.seenBy(d.Other).Subscription.Error)

	f.folder = d.Analyst.Upload("sent.csv", two)
	f.subscribe(record.Append, nil)
	d.Analyst.Write(f.folder, "id\n3\n")
	d.Analyst.Write(f.folder, "id\n3\n")
	d.Sweep()
	assert.Equal(t, []string{"2", "3 same_bytes"}, f.outcomes()[5:], "an upload's versions count as one key")
}

func TestAHolderThatDiedAfterItsLoadDoesNotLoadOrSkipItAgain(t *testing.T) {
	d := setup(t)
	f := newFeed(t, d, named("t"), "id\n1\n")
	f.subscribe(record.Append, nil)
	f.drop("1.csv", "id\n2\n")
	sql(t, d, `UPDATE managed_tables SET subscription = jsonb_set(subscription::jsonb, '{after}', '1')::json`)
	assert.Zero(t, d.Sweep().Failures)
	assert.Equal(t, []string{"1", "2"}, f.outcomes())
	assert.Equal(t, 2, f.seenBy(d.Analyst).Subscription.Version)
}

func TestAnUpsertEndsWithTheValuesThatARegisteredTableServes(t *testing.T) {
	d := setup(t)
	f := newFeed(t, d, named("t", "id"), "id,src\n1,first\n")
	f.subscribe(record.Upsert, nil)
	registered := d.Analyst.Register(f.folder, registry.Choices{Typed: true})

	// The key that ranks lower is written in the same second, and is seen only once the other has loaded.
	service := d.App().Registry
	dropped := func(key, content string) (second int64) {
		d.Drop(key, content)
		o, err := service.Files.Store.Stat(t.Context(), objectstore.Object{Bucket: d.DropBucket, Key: harness.GrantedPrefix + key})
		require.NoError(t, err)
		return o.ModifiedAt.Unix()
	}
	var lower string
	for attempt := 0; lower == ""; attempt++ {
		require.Less(t, attempt, 10, "two writes never fell in one second")
		nextSecond()
		second := dropped(fmt.Sprintf("t/b%d.csv", attempt), "id,src\n1,b\n")
		service.Contents().Current(t.Context(), d.Analyst.Caller, refOf(f.folder))
		if dropped(fmt.Sprintf("t/a%d.csv", attempt), "id,src\n1,a\n2,a\n") == second {
			lower = fmt.Sprintf("t/a%d.csv", attempt)
		}
	}
	d.Created(d.DropBucket, harness.GrantedPrefix+lower).Deliver()

	assert.Equal(t, []string{`[1,"b"]`}, d.Contents(registered))
	assert.Equal(t, []string{`[1,"b"]`, `[2,"a"]`}, f.rows(), "the late file's other rows are not lost")
	history := f.history(d.Analyst)
	assert.Contains(t, history[len(history)-1].Notes[0], "Loaded again")
	d.Sweep()
	assert.Len(t, f.history(d.Analyst), len(history))
}

func TestASubscriptionEndsWithItsFileAndSaysSo(t *testing.T) {
	d := setup(t)
	told, untold := newFeed(t, d, named("told"), ""), newFeed(t, d, named("untold"), "")
	told.subscribe(record.Append, nil)
	untold.subscribe(record.Append, nil)
	assert.Less(t, d.Analyst.Do(http.MethodDelete, told.folder.Path(), nil).Status, http.StatusMultipleChoices)
	sql(t, d, "DELETE FROM files") // as a holder leaves it that dies before it tells the subscribers
	d.Sweep()
	assert.Equal(t, []string{"", ""}, d.Stored("SELECT subscribed_to FROM managed_tables"))
	for _, table := range harness.Get[managed.Listing](d.Other, "managed-tables").Tables {
		assert.Nil(t, table.Subscription)
		require.NotNil(t, table.SubscriptionStatus)
		assert.Equal(t, "ended", table.SubscriptionStatus.State)
		assert.Contains(t, table.SubscriptionStatus.Reason, "deleted")
	}
	assert.Nil(t, told.edit(managed.Edit{Subscription: &managed.SubscriptionChoice{}}).SubscriptionStatus)
}

func TestAReleasedSubscriptionGoesOn(t *testing.T) {
	d := setup(t)
	f := newFeed(t, d, named("t"), "id,n\n1,0.5\n")
	f.subscribe(record.Append, nil)
	sql(t, d, `UPDATE managed_tables SET subscription = (subscription::jsonb - 'reading' - 'credential')::json,
			columns = replace(columns::text, '"notation":"decimal_point"', '"released":true')::json;
		UPDATE managed_changes SET entry = (entry::jsonb - 'reading')::json`)
	f.drop("1.csv", "id;n\n2;12.500\n")
	assert.Equal(t, []string{`[1,"0.5"]`, `[2,"12.5"]`}, f.rows())
	assert.Contains(t, fmt.Sprint(f.history(d.Analyst)[1].Notes), "may be a thousands mark")

	sql(t, d, "UPDATE api_keys SET revoked_at = now() WHERE address = '"+d.Analyst.Address+"'")
	f.requireWaits("no_live_key", d.Analyst.Address)
}
