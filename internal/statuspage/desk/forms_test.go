package desk

import (
	"encoding/json"
	"errors"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	pagehtml "github.com/cluster-health/cluster-health/internal/statuspage/html"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

func (r *replica) post(address string, values url.Values) *httptest.ResponseRecorder {
	return r.send("POST", address, values.Encode(), "Content-Type", "application/x-www-form-urlencoded")
}

// valuesIn returns what a browser would send of the form on a page.
func valuesIn(t testing.TB, page *httptest.ResponseRecorder) url.Values {
	root, err := html.Parse(strings.NewReader(page.Body.String()))
	must(t, err)
	values := url.Values{}
	for node := range root.Descendants() {
		attributes := attributesOf(node)
		_, isChecked := attributes["checked"]
		_, isSelected := attributes["selected"]
		isChoice := slices.Contains([]string{"radio", "checkbox"}, attributes["type"])
		switch {
		case node.Data == "input" && (isChecked || !isChoice):
			values.Add(attributes["name"], attributes["value"])
		case node.Data == "option" && isSelected:
			values.Add(attributesOf(node.Parent)["name"], attributes["value"])
		case node.Data == "textarea" && node.FirstChild != nil:
			values.Add(attributes["name"], strings.ReplaceAll(node.FirstChild.Data, "\n", "\r\n"))
		}
	}
	return values
}

func attributesOf(node *html.Node) map[string]string {
	all := map[string]string{}
	for _, attribute := range node.Attr {
		all[attribute.Key] = attribute.Val
	}
	return all
}

// open returns the values of a form, with some names and values in turn typed into it.
func (r *replica) open(address string, typed ...string) url.Values {
	values := valuesIn(r.t, r.send("GET", address, ""))
	for pair := range slices.Chunk(typed, 2) {
		values.Set(pair[0], pair[1])
	}
	return values
}

// submit sends a form that must be taken, and returns the id of its notice.
func (r *replica) submit(address string, values url.Values) string {
	r.t.Helper()
	reply := r.post(address, values)
	next, err := url.Parse(reply.Header().Get("Location"))
	if err != nil || reply.Code != 303 {
		_, main, _ := strings.Cut(reply.Body.String(), "<main>")
		r.t.Fatalf("%s gives %d:\n%.1000s", address, reply.Code, main)
	}
	return next.Query().Get("id")
}

func TestAFormThatIsSentTwicePostsOnce(t *testing.T) {
	t.Parallel()
	r := start(t, testbed.Database(t))
	const address = "form?kind=incident"
	values := r.open(address, "title", "Errors", "text", "First")
	id := r.submit(address, values)
	r.now.Add(5)
	expect(t, r.submit(address, values), id)
	values.Set("title", "After going back")
	expect(t, r.post(address, values).Code, 409)

	update := "form?kind=update&id=" + id
	mine := r.open(update, "text", "Mine")
	theirs := r.open(update, "text", "Mine", "impact", "critical")
	correction := r.open("form?kind=edit&id="+id, "title", "Corrected")
	for _, sent := range []url.Values{mine, theirs, mine} {
		r.submit(update, sent)
	}
	mine.Set("text", "After going back")
	r.submit(update, mine)
	r.submit("form?kind=edit&id="+id, correction)
	notice := r.call("GET", "notices/"+id, "", 200)
	expect(t, len(notice.Updates), 4)
	expect(t, notice.Title+" "+notice.Impact, "Corrected critical")

	for _, address := range []string{"form?kind=delete&id=" + id + "&update=" + notice.Updates[1].ID, "form?kind=delete&id=" + id} {
		values := r.open(address)
		r.submit(address, values)
		r.submit(address, values)
		expect(t, strings.Count(r.public("/api/notices"), `"at"`), 3*strings.Count(address, "update"))
	}
}

func TestAMistakeShowsBesideItsFieldAndAPreviewSavesNothing(t *testing.T) {
	t.Parallel()
	r := start(t, testbed.Database(t))
	const address = "form?kind=incident"
	values := r.open(address, "title", `"><b>`, "text", "\r\n**a**\r\n</textarea>", "at", "3 am", "ended", "2027-01-10T11:00", "timezone", "Berlin",
		"affects", pagehtml.TargetValue(notices.Target{Group: "Services", Name: "api"}), "more", "Nothing")
	reply := r.post(address, values)
	expect(t, reply.Code, 400)
	expect(t, valuesIn(t, reply).Encode(), values.Encode())
	for _, name := range []string{"at", "timezone", "affects"} {
		expectText(t, reply.Body.String(), `<div id="`+name+`-notes"><p class="fault">`, `<a href="#`+name+`">`)
	}

	values.Set("at", "2027-01-10T10:00")
	values.Set("timezone", "Europe/Berlin")
	values.Del("more")
	values.Set("preview", "yes")
	expectText(t, r.post(address, values).Body.String(), "<strong>a</strong><br>", "10 Jan 2027, 09:00 UTC", "API (Services)")
	expect(t, len(r.page.Notices().Notices), 0)
	values.Del("preview")
	expect(t, r.call("GET", "notices/"+r.submit(address, values), "", 200).Info.Status, "resolved")
}

func TestMaintenanceInTwoWeeksIsAnnouncedToday(t *testing.T) {
	t.Parallel()
	r := start(t, testbed.Database(t))
	const address = "form?kind=maintenance"
	times := []string{"maintenance.start", "2027-01-24T02:00", "maintenance.end", "2027-01-24T03:00", "timezone", "Asia/Tokyo", "maintenance.repeat", "weekly"}
	r.submit(address, r.open(address, append(times, "title", "Later", "maintenance.announce", "1w")...))
	expectText(t, r.send("GET", "", "").Body.String(), "not public until")
	expectText(t, r.public("/api/notices"), `{"notices":[]}`)

	id := r.submit(address, r.open(address, append(times, "title", "Now")...))
	expectText(t, r.public("/feed.atom"), "<published>2027-01-10T12:00:00Z", "from 23 Jan 2027, 17:00 UTC")
	update := "form?kind=update&id=" + id
	expectText(t, r.send("GET", update, "").Body.String(), `<option value="2027-01-31">Sun 31 Jan, 02:00 (scheduled)`)
	r.submit(update, r.open(update, "status", "cancelled"))
	expect(t, r.call("GET", "notices/"+id, "", 200).Info.Start, "2027-01-30T17:00:00Z")
}

func TestSavingAFormAsItIsChangesNothing(t *testing.T) {
	t.Parallel()
	r := start(t, testbed.Database(t))
	for _, body := range []string{
		`{'title': 'A', 'text': 'a\nb', 'impact': 'none', 'affects': [{'group': 'Services', 'name': 'secret'}, {'group': 'Services', 'name': 'x&y\n'}, {'name': 'API'}],
			'downtime': {'start': '2027-01-10T10:00:07Z'}, 'updates': [{'status': 'postmortem', 'at': '2027-01-10T11:00:09Z'}]}`,
		`{'title': 'B', 'maintenance': {'start': '2026-10-25 01:00', 'end': '2026-10-25 04:00', 'timezone': 'Europe/Berlin', 'repeat': 'weekly', 'except': ['2027-01-17'], 'announce': '36h'},
			'updates': [{'status': 'monitoring', 'at': '2026-10-25T01:30:00Z', 'date': '2026-10-25', 'end': '2026-10-25T05:00:00Z'}]}`,
		`{'title': 'C', 'maintenance': {'start': '2027-02-01T01:00+05:30', 'end': '2027-02-01T02:00+05:30'}, 'updates': [{'date': '2027-02-01'}]}`,
		`{'title': 'D', 'affects': [{'group': 'Services'}], 'disregard': {'start': '2027-01-10T10:00Z', 'end': '2027-01-10T11:00Z'}}`,
	} {
		notice := r.call("POST", "notices", body, 201)
		expected := sorted(r.call("GET", "notices/"+notice.ID, "", 200))
		addresses := []string{"form?kind=edit&id=" + notice.ID}
		for _, update := range notice.Updates {
			addresses = append(addresses, addresses[0]+"&update="+update.ID)
		}
		for _, address := range addresses {
			r.submit(address, r.open(address))
			expect(t, sorted(r.call("GET", "notices/"+notice.ID, "", 200)), expected)
		}
	}
}

// sorted returns a notice as JSON, with its rows in order.
func sorted(notice Notice) string {
	slices.SortFunc(notice.Affects, func(a, b notices.DraftTarget) int { return strings.Compare(*a.Name, *b.Name) })
	text, _ := json.Marshal(notice)
	return string(text)
}

func TestTheDeskShowsWhatIsAmissInTheFile(t *testing.T) {
	t.Parallel()
	r := start(t, testbed.Database(t))
	r.call("POST", "notices", incident, 201)
	list, _ := notices.List{}.After(notices.Edition{Faults: []error{errors.New("line 9: <bad>")}, Items: []notices.Item{
		{Notice: &notices.Notice{ID: "ahead", Title: "Ahead", Line: 2, Affects: []notices.Target{{Group: "Nodes"}}, Updates: []notices.Update{{At: r.now.Load() + 3600}}}},
		{Notice: &notices.Notice{ID: "a", Title: "A twin", Updates: []notices.Update{{At: r.now.Load()}}}},
	}}, 0)
	r.page.SetNotices(list)
	expectText(t, r.send("GET", "", "").Body.String(), "line 9: &lt;bad&gt;", "first update is in the future", "no group has the header", "the desk has a notice with this id", "in the file")
	expectText(t, r.send("GET", "form?kind=update&id=ahead", "").Body.String(), "Read-only notice")
	expect(t, r.post("form?kind=delete&id=ahead", nil).Code, 409)
}

func TestAFormThatWasOpenMeanwhileDoesNotReopenAnIncident(t *testing.T) {
	t.Parallel()
	r := start(t, testbed.Database(t))
	r.call("POST", "notices", strings.Replace(incident, "[{", "[{'id': 'first', 'at': '2027-01-10T10:00Z', ", 1), 201)
	const address = "form?kind=update&id=a"
	untouched := r.open(address, "text", "Still looking")
	chosen := r.open(address, "status", "identified")
	r.call("POST", "notices/a/updates", "{'id': 'end', 'status': 'resolved', 'at': '2027-01-10T11:00Z'}", 201)
	r.submit(address, untouched)
	expect(t, r.call("GET", "notices/a", "", 200).Info.Status, "resolved")

	for update, at := range map[string]string{"end": "2027-01-10T09:00", "first": "2027-01-10T11:30"} {
		correction := "form?kind=edit&id=a&update=" + update
		expectText(t, r.post(correction, r.open(correction, "at", at)).Body.String(), "would open it again")
	}
	r.submit(address, chosen)
	expect(t, r.call("GET", "notices/a", "", 200).Info.Status, "identified")
}

func TestJustAfterAPeriodTheFormIsAboutThatPeriod(t *testing.T) {
	t.Parallel()
	for status, want := range map[string]string{"in_progress": "In progress, running over", "cancelled": "2027-01-17T10:00:00Z"} {
		r := start(t, testbed.Database(t))
		r.call("POST", "notices", "{'id': 'w', 'title': 'W', 'maintenance': {'start': '2027-01-03T10:00Z', 'end': '2027-01-03T11:55Z', 'repeat': 'weekly'}}", 201)
		expectText(t, r.send("GET", "", "").Body.String(), "It runs over")
		const address = "form?kind=update&id=w"
		expect(t, r.post(address, r.open(address)).Code, 400)
		r.submit(address, r.open(address+"&status="+status))
		expect(t, r.call("GET", "notices/w", "", 200).Updates[0].Date, "2027-01-10")
		expectText(t, r.public("/"), want)
	}
}

func TestNewTimesPlanMaintenanceAnew(t *testing.T) {
	t.Parallel()
	r := start(t, testbed.Database(t))
	r.call("POST", "notices", `{'id': 'w', 'title': 'W', 'maintenance': {'start': '2027-01-11T10:00Z', 'end': '2027-01-11T11:00Z'},
		'updates': [{'end': '2027-01-11T23:00Z'}, {'status': 'cancelled'}]}`, 201)
	const address = "form?kind=edit&id=w"
	r.submit(address, r.open(address, "maintenance.start", "2027-01-10T20:00", "maintenance.end", "2027-01-10T21:00"))
	expectText(t, r.public("/api/notices"), `"status":"scheduled","impact":"maintenance","start":"2027-01-10T20:00:00Z","end":"2027-01-10T21:00:00Z"`)
}

func TestAFalseAlarmThatStillRunsIsAmongWhatIsOpen(t *testing.T) {
	t.Parallel()
	r := start(t, testbed.Database(t))
	r.call("POST", "notices", "{'title': 'F', 'disregard': {'start': '2027-01-10T10:00Z', 'end': '2027-01-10T14:00Z'}}", 201)
	expectText(t, r.send("GET", "", "").Body.String(), "Open and planned", "disregards until")
}

func TestTwoPeopleCorrectDifferentFieldsOfAnUpdate(t *testing.T) {
	t.Parallel()
	r := start(t, testbed.Database(t))
	r.call("POST", "notices", strings.Replace(incident, "[{", "[{'id': 'u', 'text': 'Tpyo', ", 1), 201)
	const address = "form?kind=edit&id=a&update=u"
	text := r.open(address, "text", "Typo")
	r.submit(address, r.open(address, "at", "2027-01-10T11:00", "status", "identified"))
	r.submit(address, text)
	expect(t, r.call("GET", "notices/a", "", 200).Updates[0], notices.DraftUpdate{ID: "u", At: "2027-01-10T11:00:00Z", Status: "identified", Text: "Typo"})
}
