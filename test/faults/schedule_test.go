package faults_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/registry"
	"github.com/tablemount/tablemount/shared/trigger"
	"github.com/tablemount/tablemount/test/harness"
)

// TestSeededSchedulesConverge replays schedule N alone with TABLEMOUNT_SEED=N TABLEMOUNT_SCHEDULES=1.
func TestSeededSchedulesConverge(t *testing.T) {
	t.Parallel()
	first, count := setting(t, "TABLEMOUNT_SEED", 1), setting(t, "TABLEMOUNT_SCHEDULES", 12)
	const lanes = 3
	for lane := range min(lanes, count) {
		t.Run(fmt.Sprint("lane ", lane), func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			for seed := first + lane; seed < first+count; seed += lanes {
				s := &schedule{rig: r, seed: seed, random: rand.New(rand.NewPCG(uint64(seed), 0))}
				s.play()
			}
		})
	}
}

// schedule is one seeded story of writes, events and faults around one file.
type schedule struct {
	*rig
	seed   int
	random *rand.Rand
	story  []string

	file harness.File
	// keys are the objects that the schedule wrote straight to S3 and has not deleted.
	keys  []string
	queue []queued
	// writes are the acknowledged ones that must survive, in order. Those of one group raced.
	writes [][]content
	serial int
}

type queued struct {
	message events.SQSMessage
	removal bool
}

func (s *schedule) play() {
	defer func() { s.t.Logf("schedule %d: %q", s.seed, s.story) }()
	s.begin()
	for range 3 + s.random.IntN(3) {
		name, action := s.pick()
		step, fault := 1+s.random.IntN(24), s.random.IntN(6)
		switch link := fault; {
		case fault < len(s.links):
			outage := time.Duration(20+s.random.IntN(400)) * time.Millisecond
			name += fmt.Sprintf(", %s cut at [%s]", []string{"trino", "s3", "postgres"}[link], s.cutAt(step, link, outage, action))
		case fault < 5:
			name += fmt.Sprintf(", killed at [%s]", s.killAt(step, action))
		default:
			action()
		}
		s.story = append(s.story, name)
		s.skipLeases()
	}
	// Whatever is still queued is lost.
	s.converge()
	s.verify()
	s.Analyst.Do(http.MethodDelete, s.file.Path(), nil).Is(http.StatusNoContent)
	require.Empty(s.t, s.Copies(), "copies are erased with their file")
}

func (s *schedule) begin() {
	first, folder := content{good, 0}, fmt.Sprintf("s%d/", s.seed)
	switch s.random.IntN(4) {
	case 0:
		s.Drop(folder+"0000.csv", first.text())
		s.file = s.Analyst.AddObject(folder, "*.csv")
	case 1:
		s.Drop(folder+"0000.csv", first.text())
		s.file = s.Analyst.AddObject(folder+"0000.csv", "")
	default:
		s.file = s.Analyst.Upload("a.csv", first.text())
	}
	s.writes = [][]content{{first}}
	s.story = append(s.story, string(s.file.Kind)+" "+s.file.Name)
	s.Analyst.Register(s.file, registry.Choices{TableName: "main", Repair: s.random.IntN(2) == 0, Storage: s.storage()})
}

func (s *schedule) storage() report.Storage {
	storage := []report.Storage{report.InPlace, report.Copy}[s.random.IntN(2)]
	s.story = append(s.story, string(storage))
	return storage
}

func (s *schedule) next() content {
	s.serial++
	return content{[]quality{good, good, good, defective, defective, bad}[s.random.IntN(6)], s.serial}
}

// pick makes all of an action's random choices before it runs, so that timing cannot change the story.
func (s *schedule) pick() (name string, action func()) {
	choice, ours := s.random.IntN(10), s.file.Kind == record.Resource
	switch {
	case choice < 3 && ours:
		racers := []content{s.next(), s.next(), s.next()}[:1+choice]
		return fmt.Sprint("write ", racers), func() { s.race(racers) }
	case choice == 3:
		request := registry.Request{Connection: "scratch", Choices: registry.Choices{TableName: "second", Typed: s.random.IntN(2) == 0, Storage: s.storage()}}
		return "register", func() { s.try(http.MethodPost, s.file.Path("tables"), request) }
	case choice == 4 && slices.ContainsFunc(s.story, func(line string) bool { return line[:4] == "regi" }):
		return "unregister", func() {
			for _, id := range s.Stored("SELECT id FROM registrations WHERE table_name = 'analyst_second'") {
				s.try(http.MethodDelete, "tables/"+id, nil)
			}
		}
	case choice == 5:
		return "sweep", func() { _, _ = s.Admin.Try(s.t.Context(), http.MethodPost, "admin/sweep", nil) }
	case choice == 6 && len(s.keys) > 0 && (ours || s.file.Match != ""):
		name = s.remove()
	default:
		for range 1 + s.random.IntN(2) {
			name += s.put(s.next())
		}
	}
	// Events are delivered out of order, some twice and side by side, and some not yet or never.
	var deliveries []queued
	for range s.random.IntN(3) + len(s.queue)/2 {
		deliveries = append(deliveries, s.queue[s.random.IntN(len(s.queue))])
	}
	return fmt.Sprintf("%s%d events", name, len(deliveries)), func() { s.deliver(deliveries) }
}

func (s *schedule) race(racers []content) {
	acknowledged := make([]bool, len(racers))
	var writers sync.WaitGroup
	for i, c := range racers {
		writers.Go(func() { acknowledged[i] = s.try(http.MethodPut, s.file.Path("content"), c.text()) == http.StatusOK })
	}
	writers.Wait()
	var group []content
	for i, c := range racers {
		if acknowledged[i] {
			group = append(group, c)
		}
	}
	s.writes = append(s.writes, group)
}

func (s *schedule) put(c content) string {
	key := s.file.Key
	switch {
	case s.file.Kind == record.Resource:
		key = s.file.VersionKey(fmt.Sprintf("plain-%04d", c.serial))
	case s.file.Match != "":
		key = fmt.Sprintf("%ss%d/%04d.csv", harness.GrantedPrefix, s.seed, c.serial)
	default:
		s.writes = nil // an overwrite
	}
	s.queue = append(s.queue, queued{message: s.PutObject(s.file.Bucket, key, c.text()).Message})
	s.keys, s.writes = append(s.keys, key), append(s.writes, []content{c})
	return fmt.Sprint("put ", c, ", ")
}

func (s *schedule) remove() string {
	key := s.keys[len(s.keys)-1]
	removed := s.read(s.file.Bucket, key)
	s.keys = s.keys[:len(s.keys)-1]
	s.writes = slices.DeleteFunc(s.writes, func(group []content) bool { return slices.Contains(group, removed) })
	s.queue = append(s.queue, queued{message: s.DeleteObject(s.file.Bucket, key).Message, removal: true})
	return fmt.Sprint("remove ", removed, ", ")
}

func (s *schedule) deliver(deliveries []queued) {
	var handlers sync.WaitGroup
	for _, q := range deliveries {
		handle := s.process.Follow
		if q.removal {
			handle = s.process.Cleanup
		}
		handlers.Go(func() { _, _ = handle(s.t.Context(), trigger.Batch(q.message)) })
	}
	handlers.Wait()
}
