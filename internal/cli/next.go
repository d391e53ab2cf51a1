package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/scheduler/scheduler/internal/lazyregexp"
	"github.com/scheduler/scheduler/schedule"
)

const maxSlots = 10000

// numberAndUnit matches text such as "1 month", which is meant as an interval even if it is not a valid one.
var numberAndUnit = lazyregexp.New(`^[\d.]+ ?[A-Za-z]+$`)

func (a *app) nextCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "next EXPR",
		Short: "Print the next slots of a cron expression or an interval; needs no server",
		Example: `  scheduler next "0 9 * * mon-fri" --tz Europe/Berlin
  scheduler next 90m --from 2030-01-01T00:00:00Z -n 3`,
		Args: oneArgument("a cron expression or a duration"),
	}
	zone := cmd.Flags().String("tz", "", "an IANA time `zone` (default: the config's, else this machine's)")
	from := cmd.Flags().String("from", "", "start after this `time`, written as for add --at (default: now)")
	count := cmd.Flags().IntP("count", "n", 5, "the `number` of slots")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if *count < 1 || *count > maxSlots {
			return usagef("-n %d: want a number from 1 to %d", *count, maxSlots)
		}
		slots, err := a.nextSlots(args[0], *zone, *from, *count)
		if err != nil {
			return err
		}
		return a.result(items[string]{slots}, strings.Join(slots, "\n")+"\n")
	}
	return cmd
}

// nextSlots returns up to count slots after from, in RFC 3339. An empty zone means
// the config's, and an empty from means now.
func (a *app) nextSlots(expression, zone, from string, count int) ([]string, error) {
	when, err := parseWhen(expression)
	if err != nil {
		return nil, err
	}
	when.TZ = zone
	// The slots come from a whole schedule, so that they are checked and computed as a server would.
	spec := schedule.Spec{When: when, Action: schedule.Action{Type: "prompt", Prompt: "next"}}
	if err := spec.Validate(); err != nil {
		return nil, err
	}
	if zone == "" {
		c, err := a.loadRules("")
		if err != nil {
			return nil, err
		}
		zone = c.Timezone
	}
	start := time.Now().Truncate(time.Second)
	timing, warnings, err := schedule.NewTiming(spec, "", zone, start)
	if err != nil {
		return nil, err
	}
	location, err := time.LoadLocation(cmp.Or(timing.TZ, zone)) // the expression may name a zone of its own
	if err != nil {
		return nil, err
	}
	if from != "" {
		// Only now is the zone known in which to read --from, so the timing is made again.
		var warning string
		start, warning, err = schedule.ParseTime(from, location, start)
		if err != nil {
			return nil, usagef("--from %q: %v", from, err)
		}
		if warning != "" {
			warnings = append(warnings, fmt.Sprintf("--from %q: %s", from, warning))
		}
		timing, _, err = schedule.NewTiming(spec, "", zone, start)
		if err != nil {
			return nil, err
		}
	}
	a.warn(warnings)
	slots := make([]string, 0, count)
	for slot := timing.First(); !slot.IsZero() && len(slots) < count; slot = timing.Next(slot) {
		slots = append(slots, slot.In(location).Format(time.RFC3339Nano))
	}
	return slots, nil
}

// parseWhen reads an interval, and takes anything else for a cron expression.
func parseWhen(expression string) (schedule.When, error) {
	interval, err := schedule.ParseDuration(expression)
	switch {
	case err == nil && interval > 0:
		return schedule.When{Every: schedule.Duration(interval)}, nil
	case err != nil && numberAndUnit().MatchString(expression):
		return schedule.When{}, fmt.Errorf("%q: %w", expression, err)
	}
	return schedule.When{Cron: expression}, nil
}
