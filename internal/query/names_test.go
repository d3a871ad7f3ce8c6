package query

import (
	"strings"
	"testing"
)

func TestNamingLabel(t *testing.T) {
	for text, want := range map[string]string{
		`avg by (node) (avg_over_time(up[1d]))`:                                "node",
		"# by (old)\n" + `avg(avg_over_time(up{a="by (x)"}[1d])) BY( host )`:   "host",
		`avg by (host) (label_replace(up, "host", "$1", "instance", "(.*):"))`: "instance",
		`avg(avg_over_time(up[1d]))`:                                           "",
	} {
		if got := NamingLabel(text); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestWithoutSecrets(t *testing.T) {
	for _, c := range []struct{ text, label, want string }{
		{"avg by (url) ( # probes\r\n\tavg_over_time(up{a=\"#  b\"}[1d])\n) # end", "url", `avg by (name) (label_replace(avg by (url) ( avg_over_time(up{a="#  b"}[1d]) ), "name", "$1$2$3$4", "url", `},
		{`avg by (name) (avg_over_time(up[1d]))`, "name", `avg by (row_name) (label_replace(avg by (name) (avg_over_time(up[1d])), "row_name", "$1$2$3$4", "name", `},
		{`avg by (url) (avg_over_time(up{url="https://a:hunter2@b"}[1d]))`, "url", `avg by (name) (label_replace(QUERY, "name", `},
		{`avg by (url) (avg_over_time(up{url=~"b/\\?token=hunter2"}[1d]))`, "url", `avg by (name) (label_replace(QUERY, "name", `},
	} {
		got := WithoutSecrets(c.text, c.label)
		if _, err := Parse(got); err != nil || !strings.HasPrefix(got, c.want) {
			t.Errorf("got %s, %v\nwant it to begin with %s", got, err, c.want)
		}
	}
}
