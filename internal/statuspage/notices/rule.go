package notices

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/teambition/rrule-go"
)

var (
	spacedSeparator = regexp.MustCompile(`\s*([;,=:])\s*`)
	untilDate       = regexp.MustCompile(`UNTIL=\d{8}\b`)
	ruleKey         = regexp.MustCompile(`(\w+)=`)
	// notPositive finds numbers that the library would take for none at all.
	notPositive = regexp.MustCompile(`(COUNT|INTERVAL)=(-|\+?0+\b)|\b0+(MO|TU|WE|TH|FR|SA|SU)`)
)

// parseRule reads daily, weekly, monthly or a rule of RFC 5545, for periods from a start on.
func parseRule(text string, start LocalTime) (*rrule.ROption, error) {
	clock := time.Unix(start.clock, 0).UTC()
	text = strings.ToUpper(strings.Join(strings.Fields(text), " "))
	text = spacedSeparator.ReplaceAllString(text, "$1")
	text = strings.Trim(text, ";")
	switch {
	case text == "MONTHLY" && clock.Day() > 28: // FREQ=MONTHLY would skip the months that lack this day.
		text = fmt.Sprintf("FREQ=MONTHLY;BYMONTHDAY=%d,-1;BYSETPOS=1", clock.Day())
	case text == "DAILY", text == "WEEKLY", text == "MONTHLY":
		text = "FREQ=" + text
	}
	if err := checkRuleText(text); err != nil {
		return nil, err
	}
	text = untilDate.ReplaceAllString(text, "${0}T235959") // The last day counts.
	option, err := rrule.StrToROptionInLocation(text, start.zone)
	if err != nil {
		return nil, err
	}
	option.Dtstart = clock
	if !option.Until.IsZero() {
		option.Until = time.Unix(localTime(option.Until.In(start.zone)).clock, 0)
	}
	return option, checkRule(option)
}

// checkRuleText refuses what the library would drop while it parses.
func checkRuleText(text string) error {
	keys := ruleKey.FindAllString(text, -1)
	slices.Sort(keys)
	switch {
	case strings.Contains(text, "DTSTART"):
		return errors.New("it has a DTSTART, which the start gives")
	case len(slices.Compact(keys)) < len(keys):
		return errors.New("a part comes twice, where one with a list such as BYDAY=MO,TH is needed")
	case notPositive.MatchString(text):
		return errors.New("COUNT, INTERVAL and the number of a weekday count from 1")
	}
	return nil
}

// checkRule refuses what RFC 5545 forbids, and what the library would read otherwise than the RFC does, or panic on.
func checkRule(o *rrule.ROption) error {
	var numbered, highest int // of the weekdays
	for _, day := range o.Byweekday {
		if day.N() != 0 {
			numbered++
		}
		highest = max(highest, day.N(), -day.N())
	}
	isInMonth := o.Freq == rrule.MONTHLY || len(o.Bymonth) > 0
	isShort := o.Freq == rrule.WEEKLY || o.Freq == rrule.DAILY
	ofYear := len(o.Byweekno) + len(o.Byyearday)
	choices := ofYear + len(o.Bymonth) + len(o.Bymonthday) + len(o.Byweekday)
	switch {
	case o.Freq > rrule.DAILY || max(len(o.Byhour), len(o.Byminute), len(o.Bysecond)) > 1:
		return errors.New("it can occur more than once a day")
	case len(o.Byeaster) > 0:
		return errors.New("RFC 5545 has no BYEASTER")
	case o.Interval > 1000:
		return errors.New("its INTERVAL is over 1000")
	case numbered > 0 && (isShort || len(o.Byweekno) > 0):
		return errors.New("a weekday's number counts within a month or a year, and every second week is FREQ=WEEKLY;INTERVAL=2")
	case numbered > 0 && numbered < len(o.Byweekday):
		return errors.New("weekdays with and without a number cannot be mixed, so each kind needs a notice of its own")
	case isInMonth && highest > 5:
		return errors.New("no month has more than five of a weekday")
	case o.Freq == rrule.WEEKLY && len(o.Bymonthday) > 0:
		return errors.New("BYMONTHDAY does not go with FREQ=WEEKLY")
	case o.Freq != rrule.YEARLY && ofYear > 0:
		return errors.New("BYWEEKNO and BYYEARDAY need FREQ=YEARLY")
	case len(o.Bysetpos) > 0 && (isShort || choices == 0):
		return errors.New("BYSETPOS picks among the days of a month or a year that another part lists, such as BYDAY")
	}
	return nil
}
