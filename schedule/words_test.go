package schedule_test

import (
	"testing"
	"time"

	"github.com/scheduler/scheduler/schedule"
)

func TestTimingInWords(t *testing.T) {
	t.Parallel()
	for when, want := range map[string]string{
		`{"every": "1m"}`:                        "every minute",
		`{"every": "90s"}`:                       "every 1 minute 30 seconds",
		`{"every": "25h"}`:                       "every 1 day 1 hour",
		`{"every": "2d"}`:                        "every 2 days",
		`{"cron": "@every 5m"}`:                  "every 5 minutes",
		`{"in": "1h", "tz": "Asia/Tokyo"}`:       "once, on 1 January 2030 at 10:00 (Asia/Tokyo)",
		`{"cron": "CRON_TZ=Europe/Oslo @daily"}`: "at 00:00 every day (Europe/Oslo)",
		`{"cron": "0 9 * * mon-fri"}`:            "at 09:00 on Monday to Friday (UTC)",
		`{"cron": "30 8,17 * * 6,7"}`:            "at 08:30 and 17:30 on Sunday and Saturday (UTC)",
		`{"cron": "* * * * *"}`:                  "every minute (UTC)",
		`{"cron": "@hourly"}`:                    "every hour (UTC)",
		`{"cron": "0 */4 * * *"}`:                "every 4 hours (UTC)",
		`{"cron": "5 * * * *"}`:                  "at minute 5 of every hour (UTC)",
		`{"cron": "*/15 9-17 * * *"}`:            "every 15 minutes during hours 9 to 17 (UTC)",
		`{"cron": "*/25 * * * *"}`:               "at minutes 0, 25 and 50 of every hour (UTC)",
		`{"cron": "10 */4 * * *"}`:               "at minute 10 of hours 0, 4, 8, 12, 16 and 20 (UTC)",
		`{"cron": "*/10 * * * * *"}`:             "every 10 seconds (UTC)",
		`{"cron": "7 */5 * * * *"}`:              "every 5 minutes, at second 7 (UTC)",
		`{"cron": "7 0 9 * * *"}`:                "at 09:00:07 every day (UTC)",
		`{"cron": "0 0 1,L jan-mar,dec *"}`:      "at 00:00 on day 1 and the last day of the month in January to March and December (UTC)",
		`{"cron": "0 9 * * 2#2,5L"}`:             "at 09:00 on the month's second Tuesday and the month's last Friday (UTC)",
		`{"cron": "0 9 13 * fri"}`:               "at 09:00 on day 13 of the month, and also on Friday (UTC)",
		`{"cron": "0 9 13 may fri"}`:             "at 09:00 on day 13 of the month, and also on Friday, both in May (UTC)",
		`{"cron": "0 9 */15 * fri"}`:             "at 09:00 on days 1, 16 and 31 of the month, but only on Friday (UTC)",
		`{"cron": "0 9 1-31 * fri"}`:             "at 09:00 every day (UTC)",
	} {
		spec, err := schedule.Parse([]byte(`{"prompt": "p", "when": ` + when + `}`))
		if err != nil {
			t.Fatal(err)
		}
		timing, _, err := schedule.NewTiming(spec, "", "UTC", time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC))
		if got := timing.Words(); err != nil || got != want {
			t.Errorf("%s: %q, %v; want %q", when, got, err, want)
		}
	}
}
