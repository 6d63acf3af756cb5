package managed

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/internal/admission"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
)

func TestWhichVersionIsNext(t *testing.T) {
	t.Parallel()
	file := record.File{ID: "f", LastNumber: 5}
	sub := record.Subscription{After: 3, Waiting: &record.Hold{Code: admission.CodeNoKey}}
	var keys []string
	for next, due := nextStep(sub, file); due; next, due = nextStep(sub, file) {
		keys = append(keys, next.key(file))
		// Version 4 is older than 1 and 3, and loading 1 again overwrites 3 once more.
		sub = next.done(sub, record.ChangeEntry{}, map[int][]int{4: {1, 3}, 1: {3}}[next.version])
	}
	assert.Equal(t, []string{"subscription:f:4", "subscription:f:1:after:4", "subscription:f:3:after:4", "subscription:f:5"}, keys)
	assert.Equal(t, record.Subscription{After: 5}, sub)
}

func TestOnlyARefusedVersionIsAnError(t *testing.T) {
	t.Parallel()
	for code, want := range map[refusal.Code]string{
		codeSameBytes: "", codeRepair: "", "type_mismatch": "Version 2 was not loaded (type_mismatch). The table's history says why, and how to load it.",
	} {
		entry := record.ChangeEntry{Skipped: &record.Hold{Code: code, Reason: "It holds a secret."}}
		assert.Equal(t, record.Subscription{After: 2, Error: want}, step{version: 2}.done(record.Subscription{After: 1}, entry, nil))
	}
}

func TestWhichVersionsOutrankALateOne(t *testing.T) {
	t.Parallel()
	at := func(number int, second int64, key string) record.Version {
		return record.Version{Number: number, SourceTime: time.Unix(second, 0), SourceKey: key}
	}
	late := at(5, 10, "m")
	taken := []record.Version{at(1, 11, "a"), at(2, 10, "z"), at(3, 10, "a"), at(4, 9, "z"), late, at(6, 1, "a")}
	assert.Equal(t, []int{2, 1}, outranking(record.File{Match: "*"}, late, taken))
	assert.Equal(t, []int{6}, outranking(record.File{}, late, taken))
}

func TestWhichVersionsAreNeedless(t *testing.T) {
	t.Parallel()
	version := func(number int, size int64, etag, sha string) record.Version {
		return record.Version{Number: number, Size: size, ETag: etag, Provenance: record.Provenance{SHA256: sha}}
	}
	for name, c := range map[string]struct {
		v, last record.Version
		want    refusal.Code
	}{
		"nothing loaded yet":      {version(2, 0, "", ""), record.Version{}, ""},
		"the same ETag":           {version(2, 9, "e", ""), version(1, 9, "e", ""), codeSameBytes},
		"the same hash":           {version(2, 9, "e", "h"), version(1, 9, "f", "h"), codeSameBytes},
		"another size":            {version(2, 9, "e", "h"), version(1, 8, "e", "h"), ""},
		"other bytes":             {version(2, 9, "e", ""), version(1, 9, "f", ""), ""},
		"nothing to compare":      {version(2, 9, "", ""), version(1, 9, "", ""), ""},
		"written by hand already": {version(2, 9, "", ""), version(2, 9, "", ""), codeSameBytes},
		"a repair":                {record.Version{Number: 2, Provenance: record.Provenance{RepairOf: 1}}, record.Version{}, codeRepair},
	} {
		var got refusal.Code
		if hold := needless(c.v, c.last); hold != nil {
			got = hold.Code
		}
		assert.Equal(t, c.want, got, name)
	}
}

func TestWhatIsSkippedAndWhatIsWaitedFor(t *testing.T) {
	t.Parallel()
	table := record.ManagedTable{Name: "t", PrimaryKey: []string{"id"}}
	_, revoked := authorOf(record.Subscription{Credential: &record.Credential{APIKey: true}}, nil)
	for _, wait := range []error{
		requireKey(record.ManagedTable{}, record.Upsert), mayChange(table, record.Upsert, []string{"id"}), archived(refusal.Conflict, table), revoked,
	} {
		assert.False(t, admission.Final(refusal.In(wait)), wait)
	}
	for _, skip := range []error{narrowed(record.ManagedColumn{}, "INTEGER"), leftEmpty(table, "id", 1)} {
		assert.True(t, admission.Final(refusal.In(skip)), skip)
	}
}

func TestWhoASubscriptionLoadsAs(t *testing.T) {
	t.Parallel()
	live := func(persona string) record.APIKey { return record.APIKey{Address: "a", Persona: persona} }
	revoked := record.APIKey{Address: "a", Persona: "analyst", RevokedAt: &time.Time{}}
	byKey, byOIDC := &record.Credential{Persona: "analyst", APIKey: true}, &record.Credential{Persona: "analyst"}
	own := record.File{Owner: "a", Persona: "analyst"}
	for name, c := range map[string]struct {
		credential *record.Credential
		keys       []record.APIKey
		persona    string // or "" when it waits
	}{
		"a rotated key":             {byKey, []record.APIKey{live("analyst"), revoked}, "analyst"},
		"a second key":              {byKey, []record.APIKey{live("finance"), live("analyst")}, "analyst"},
		"moved to another persona":  {byKey, []record.APIKey{live("finance"), live("sales"), revoked}, "finance"},
		"no live key":               {byKey, []record.APIKey{revoked}, ""},
		"OIDC needs no key":         {byOIDC, []record.APIKey{revoked}, "analyst"},
		"released, without OIDC":    {releasedCredential("a", own, []record.APIKey{revoked}, false), []record.APIKey{revoked}, ""},
		"released, perhaps by OIDC": {releasedCredential("a", own, []record.APIKey{revoked}, true), []record.APIKey{revoked}, "analyst"},
		"released, with a live key": {releasedCredential("a", own, []record.APIKey{live("finance")}, true), []record.APIKey{live("finance")}, "finance"},
	} {
		author, err := authorOf(record.Subscription{Author: "a", Credential: c.credential}, c.keys)
		if c.persona == "" {
			assert.EqualValues(t, "no_live_key", refusal.In(err).Code, name)
		} else if assert.NoError(t, err, name) {
			assert.Equal(t, auth.Caller{Address: "a", Persona: c.persona}, author, name)
		}
	}
	assert.True(t, releasedCredential("b", own, nil, true).Admin, "only an administrator subscribes to another's file")
}
