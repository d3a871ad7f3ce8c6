package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func loadToNotify(t *testing.T, webhooks string, more ...string) (Config, error) {
	path := filepath.Join(t.TempDir(), "webhooks.yaml")
	if err := os.WriteFile(path, []byte(webhooks), 0o600); err != nil {
		t.Fatal(err)
	}
	return LoadForCheck(append([]string{
		"METRICS_URL=http://127.0.0.1:0", `GROUPS=[{"header": "A", "title": "Shop", "query": "avg by (job) (avg_over_time(up[1d]))"}]`,
		"STATUS_PAGE=true", "DATABASE=status.db", "WEBHOOKS_FILE=" + path,
		"SMTP_URL=smtp://me@example.com:s3cret@mail.example.com", "MAIL_FROM=Café <status@example.com>", "PAGE_URL=https://status.example.com",
	}, more...))
}

func TestWebhooksAndMailLoad(t *testing.T) {
	cfg, err := loadToNotify(t, "\ufeff- url: https://a.example/x\r\n  secret: whsec_c2VjcmV0\r\n- {url: 'https://b.example/', format: Slack, groups: [shop]}")
	if err != nil {
		t.Fatal(err)
	}
	hooks := cfg.Notify.Webhooks
	got := fmt.Sprintln(hooks[0].Format, hooks[0].Signer != nil, hooks[1].Format, hooks[1].Groups, cfg.Notify.Mail.Server.User.Username(), cfg.Notify.Mail.From.Name)
	if want := "json true slack [{A }] me@example.com Café\n"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestFaultsOfWebhooksAndMailNameTheCauseAndNoSecret(t *testing.T) {
	const hook = "- url: https://s3cret.example/s3cret\n"
	for _, c := range [][3]string{
		{hook, "DATABASE=", "WEBHOOKS_FILE: a webhook also needs DATABASE"},
		{"", "DATABASE=", "SMTP_URL: mail also needs DATABASE"},
		{"", "PAGE_URL=", "also needs PAGE_URL"},
		{"", "MAIL_FROM=", "also needs MAIL_FROM"},
		{"", "MAIL_FROM=a@example.com\nBcc: b@example.com", "is not one address"},
		{"", "SMTP_URL=smtp://me:12/s3cret@mail.example.com", "percent-encode"},
		{"", "SMTP_URL=smtp://me:s3cret#@mail.example.com", "percent-encode"},
		{"", "SMTP_URL=mail.example.com:25", "not the URL of a mail server"},
		{"", "WEBHOOKS_FILE=https://s3cret.example/", "cannot be read"},
		{"https://s3cret.example/s3cret", "", "line 1: not a list"},
		{"- https://s3cret.example/s3cret", "", "line 1: a key is unknown"},
		{"- {url:https://s3cret.example/s3cret}", "", "line 1: a key is unknown"},
		{"- url: s3cret.example/s3cret", "", "line 1: url:"},
		{hook + "  secret: *s3cret", "", "line 2: not one list"},
		{hook + "  secret: s3cret!", "", "line 2: secret:"},
		{hook + "  secret:", "", `line 2: the key "secret" is empty`},
		{hook + "  format: s3cret", "", "line 2: format:"},
		{hook + "  groups: [A, s3cret]", "", "line 2: groups: no group has item 2"},
		{hook + "  groups: []", "", "line 2: groups: it lists none"},
		{hook + "  groups: [A, null]", "", "line 2: groups: item 2 has no value"},
		{hook + hook, "", "line 2: the url is on line 1 too"},
	} {
		_, err := loadToNotify(t, c[0], c[1])
		if err == nil || !strings.Contains(err.Error(), c[2]) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%q with %s gives %v, want %s", c[0], c[1], err, c[2])
		}
	}
}
