package portal

import (
	"fmt"
	"slices"

	"github.com/tablemount/tablemount/shared/operations"
	"github.com/tablemount/tablemount/shared/record"
)

const shownProfiles = 20

// profileCard has the latest few profiles, newest first.
type profileCard struct{ Profiles []record.Profile }

// Share is a count as a part of the latest profile's rows, from 0 to 1.
func (c profileCard) Share(n *int64) float64 {
	return min(1, float64(*n)/float64(max(c.Profiles[0].RowCount, 1)))
}

// trendBar is one profile's row count, drawn in a square of 100 by 100.
type trendBar struct {
	X, Y, Width, Height float64
	Profile             record.Profile
}

// Trend draws the profiles' row counts, oldest first.
func (c profileCard) Trend() (bars []trendBar) {
	var most int64 = 1
	for _, profile := range c.Profiles {
		most = max(most, profile.RowCount)
	}
	const slot = 100.0 / shownProfiles
	for _, profile := range slices.Backward(c.Profiles) {
		height := max(2, 100*float64(profile.RowCount)/float64(most))
		bars = append(bars, trendBar{X: slot * float64(len(bars)), Y: 100 - height, Width: slot * 0.8, Height: height, Profile: profile})
	}
	return bars
}

func (v *visit) takeProfile(form) (operations.Outcome[record.Profile], error) {
	return v.runner.ProfileManaged(v.ctx, v.caller, v.r.PathValue("id"))
}

func (v *visit) profiled(_ form, p record.Profile) error {
	return v.done(v.here(), fmt.Sprintf("Profiled %s.", count(p.RowCount, "row")))
}
