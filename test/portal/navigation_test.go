package portal_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/registry"
	"github.com/tablemount/tablemount/test/harness"
)

func TestBackAndReloadRepeatNothing(t *testing.T) {
	t.Parallel()
	d := harness.NewTapped(t, patientQueries)
	file := d.Analyst.Upload("stores.csv", stores)
	b := openAs(t, d.Deployment, d.Analyst, file.Page())
	b.fill("[name=table_name]", "shops")
	b.follow("#update-preview")
	b.follow("#register-table")
	b.follow("#run")

	statements := d.Trino.Record()
	b.reload()
	assert.Equal(t, []string{"1", "north", "2", "south"}, b.texts("#result td"))
	b.back()
	b.back()
	assert.Equal(t, "shops", b.value("[name=table_name]"))
	assert.Zero(t, statements("/v1/statement"))
}

func TestSigningInAgainReturnsToThePageWithItsSQL(t *testing.T) {
	t.Parallel()
	d := harness.New(t, patientQueries)
	table := d.Analyst.Register(d.Analyst.Upload("stores.csv", stores), registry.Choices{})
	b := openAs(t, d, d.Analyst, "tables/"+table.ID)
	sql := "-- Zoë's & \"mine\"\nSELECT count(*) FROM " + table.QueryTable
	b.fill("#sql", sql)
	require.NoError(t, harness.Exec(t.Context(), d.DatabaseURL, "DELETE FROM sessions"))

	b.follow("#run")
	require.NotEmpty(t, b.texts("#interrupted"))
	b.fill("[name=key]", d.Analyst.Token)
	b.follow("#sign-in")
	assert.Equal(t, sql, b.value("#sql"))
	b.follow("#run")
	assert.Equal(t, "2", b.text("#result td"))
}

func TestATabFromAnEarlierSessionSignsOutButChangesNothing(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	file := d.Analyst.Upload("stores.csv", stores)
	first := openAs(t, d, d.Analyst, file.Page())
	second := first.tab()
	second.signIn(d.Admin)

	first.fill("[name=table_name]", "shops")
	first.follow("#register-table")
	assert.Contains(t, first.problem(), "has signed in again")
	assert.Equal(t, "shops", first.value("[name=table_name]"))
	assert.Empty(t, d.Stored("SELECT id FROM registrations"))

	second.signIn(d.Analyst)
	first.follow("#sign-out")
	assert.NotEmpty(t, first.texts("#sign-in"))
	assert.Empty(t, d.Stored("SELECT address FROM sessions"))
}

func TestAReplyIsOnlyForTheBrowserAndPersonThatSentItsForm(t *testing.T) {
	t.Parallel()
	d := harness.New(t, patientQueries)
	table := d.Analyst.Register(d.Analyst.Upload("stores.csv", stores), registry.Choices{})
	v := d.Analyst.SignIn()
	result := v.Submit("tables/"+table.ID, "query", url.Values{"sql": {"SELECT 'hidden' || 'value'"}})
	require.Contains(t, result.Text(), "hiddenvalue")
	assert.NotContains(t, strings.Join(d.Stored("SELECT encode(sealed, 'escape') FROM replies"), ""), "hidden")
	assert.NotContains(t, d.Analyst.SignIn().Get(result.Path()).Text(), "hidden")

	v.Post("sign-in", url.Values{"key": {d.Other.Token}})
	assert.NotContains(t, v.Get(result.Path()).Text(), "hidden")

	require.NoError(t, harness.Exec(t.Context(), d.DatabaseURL, "UPDATE replies SET expires_at = now()"))
	d.Sweep()
	assert.Empty(t, d.Stored("SELECT id FROM replies"))
}

func TestAFormComesBackAfterAnOutageInTheMiddleOfItsWork(t *testing.T) {
	t.Parallel()
	d := harness.NewTapped(t, func(d *harness.Deployment) { d.Config.Work.InlineBytes = 1 })
	v, file, release := d.Analyst.SignIn(), d.Analyst.Upload("stores.csv", stores), make(chan struct{})
	d.Trino.Set(func(string) bool {
		<-release
		return false
	})
	page := v.Submit(file.Page(), "register", url.Values{"connection": {"scratch"}, "table_name": {"shops"}})
	close(release)
	assert.Contains(t, page.Text(), "Registering the table")
	assert.NotEmpty(t, page.Header.Get("Refresh"))

	d.Analyst.Await(d.Stored("SELECT id FROM operations")[0])
	page = v.Get(page.Path())
	assert.GreaterOrEqual(t, page.Status, http.StatusInternalServerError)
	assert.Contains(t, page.Text(), "The platform failed while")
	assert.Contains(t, string(page.Body), `name="table_name" value="shops"`)
}
