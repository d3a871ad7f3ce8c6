package notify

import (
	"regexp"
	"strings"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/statuspage/events"
	"github.com/cluster-health/cluster-health/internal/statuspage/html"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// jsonBody has the shape that Standard Webhooks recommends.
type jsonBody struct {
	Type      string   `json:"type"`
	Timestamp string   `json:"timestamp"`
	Data      jsonData `json:"data"`
}

type jsonData struct {
	ID      string       `json:"id"`
	Thread  string       `json:"thread"`
	Notice  string       `json:"notice,omitzero"`
	Page    string       `json:"page"`
	Title   string       `json:"title"`
	Status  string       `json:"status"`
	Impact  string       `json:"impact"`
	Start   *string      `json:"start"`
	End     *string      `json:"end"`
	Text    string       `json:"text"`
	HTML    string       `json:"html"`
	Affects []jsonTarget `json:"affects"`
	URL     string       `json:"url,omitzero"`
}

type jsonTarget struct {
	Group string `json:"group"`
	Name  string `json:"name,omitzero"`
}

func jsonBodyOf(m events.Message, site html.Site) jsonBody {
	stamp := func(at int64) *string {
		if at == 0 || at == timeline.Forever {
			return nil
		}
		return new(format.RFC3339(at))
	}
	data := jsonData{
		ID:     m.ID.Short(),
		Thread: m.Thread.Short(),
		Notice: m.Notice,
		Page:   site.Title,
		Title:  m.Title,
		Status: m.Status,
		Impact: m.Impact,
		Start:  stamp(m.During.From),
		End:    stamp(m.During.To),
		Text:   m.Text,
		HTML:   m.HTML,
		URL:    linkTo(m, site),
	}
	for _, target := range m.Affects {
		data.Affects = append(data.Affects, jsonTarget(target))
	}
	return jsonBody{Type: m.Kind + "." + m.Status, Timestamp: format.RFC3339(m.At), Data: data}
}

// linkTo returns the address of a message's page, or "" if the page does not know its own.
func linkTo(m events.Message, site html.Site) string {
	if site.URL == "" {
		return ""
	}
	return site.Link(m.Path)
}

type slackBody struct {
	Text     string `json:"text"`
	IsMarkup bool   `json:"mrkdwn"` // is false, or a name with _ or * in it would lose them
}

// mention matches what pings in the other chats that take Slack's format, such as Mattermost and Discord.
var mention = regexp.MustCompile(`(?i)@(channel|here|everyone|all)\b`)

func slackBodyOf(m events.Message, site html.Site) slackBody {
	const maxRunes = 3500 // Slack advises 4,000 for a whole message.
	text := "[" + site.Title + "] " + shorten(m.Heading(), maxTitleRunes) + "\n" + shorten(m.Text, maxRunes) + "\n" + linkTo(m, site)
	text = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(text)
	return slackBody{Text: strings.TrimSpace(mention.ReplaceAllString(text, "@\u200b$1"))}
}

const maxTitleRunes = 300

func shorten(text string, maxRunes int) string {
	runes := []rune(text)
	if len(runes) <= maxRunes {
		return text
	}
	return string(runes[:maxRunes]) + "…"
}
