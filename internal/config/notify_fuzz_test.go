package config

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/notify"
)

// FuzzWebhooks checks that no fault repeats the file, and that a file with no fault gives webhooks that can be used as they were meant.
func FuzzWebhooks(f *testing.F) {
	const hook = "- url: https://s3cret.example/s3cret\n"
	for _, seed := range []string{
		"",
		hook + "  secret: whsec_s3cretAA\n  format: Slack\n  groups: [A]\n",
		`[{"url": "http://me:s3cret@a.example:80/?s3cret", "groups": ["A"]}, {"url": "https://b.example"}]`,
		"- &s3cret {url: 'https://a.example/s3cret'}\n- *s3cret\n- <<: *s3cret\n",
		"- &s3cret [*s3cret]",
		"- {url:https://s3cret.example/s3cret}",
		"- url: !s3cret https://a.example/\n  s3cret: !!binary s3cret",
		"-\u00a0url: \"s3cret\xff",
		hook + hook,
		hook + "---\n" + hook,
		hook + "  secret: *s3cret",
		hook + "  secret: s3cret!\n  format: s3cret\n  groups: [s3cret]",
		hook + "  groups: ['']",
		hook + "  groups:\n  -\n",
	} {
		f.Add([]byte(seed))
	}
	groups, err := LoadDirectory([]string{`GROUPS=[["A", "up"], ["B", "up"]]`})
	if err != nil {
		f.Fatal(err)
	}
	path := filepath.Join(f.TempDir(), "webhooks.yaml")

	f.Fuzz(func(t *testing.T, text []byte) {
		if err := os.WriteFile(path, text, 0o600); err != nil {
			t.Fatal(err)
		}
		var found findings
		hooks := loadWebhooks(path, groups, &found)
		for _, fault := range found.faults {
			if !strings.HasPrefix(fault.Error(), webhooksVariable) || strings.Contains(fault.Error(), "s3c") {
				t.Fatalf("the fault lacks its variable, or repeats the file: %v", fault)
			}
		}
		if found.faults != nil {
			return
		}

		items, _ := readWebhookItems(path)
		seen := map[string]bool{}
		for i, hook := range hooks {
			_, isURL := parseHTTPURL(hook.URL)
			isFormat := hook.Format == notify.JSON || hook.Format == notify.Slack
			if !isURL || !isFormat || seen[hook.URL] {
				t.Errorf("webhook %d is unusable or repeated: %+v", i+1, hook)
			}
			seen[hook.URL] = true

			entry := object{node: resolve(items[i])}
			if entry.value("secret") != nil && hook.Signer == nil {
				t.Errorf("webhook %d has a secret, and would not sign", i+1)
			}
			if entry.value("groups") != nil && !namesGroups(hook.Groups) {
				t.Errorf("webhook %d has groups, and gets the filter %v", i+1, hook.Groups)
			}
		}
	})
}

func namesGroups(filter []notices.Target) bool {
	for _, target := range filter {
		if target.Group != "A" && target.Group != "B" {
			return false
		}
	}
	return len(filter) > 0
}

// FuzzSMTPURL checks that a fault has nothing of the URL, that no part of a login is taken for the host, which the log prints,
// and that any password arrives whole once it is percent-encoded.
func FuzzSMTPURL(f *testing.F) {
	for _, seed := range []string{
		"smtp://mail.example.com:587",
		"SMTPS://me@example.com:s3cret@[::1]:465/",
		"smtp://me:s3%2Fcret@mail.example.com",
		"smtp://me:12/s3cret@mail.example.com",
		"smtp://me:12?s3cret@mail.example.com",
		"smtp://me:12#s3cret@mail.example.com",
		"smtp://me:s3%cret@mail.example.com:0",
		"smtp:me:s3cret@mail.example.com",
		"mail.example.com:25",
	} {
		f.Add(seed)
	}
	fixedFault := new(smtpURL).UnmarshalText([]byte("-")).Error()

	f.Fuzz(func(t *testing.T, text string) {
		var server smtpURL
		err := server.UnmarshalText([]byte(text))
		if err != nil && err.Error() != fixedFault {
			t.Errorf("the fault depends on the URL: %v", err)
		}
		if err == nil {
			_, rest, _ := strings.Cut(text, "://")
			afterLogin := rest[strings.LastIndex(rest, "@")+1:]
			host, _ := url.PathUnescape(strings.TrimSuffix(afterLogin, "/"))
			if server.url.Host != host {
				t.Errorf("the host is %q, want %q", server.url.Host, host)
			}
		}

		encoded := "smtp://" + url.UserPassword("me", text).String() + "@mail.example.com"
		if err := server.UnmarshalText([]byte(encoded)); err != nil {
			t.Fatalf("%s is refused: %v", encoded, err)
		}
		password, _ := server.url.User.Password()
		if password != text {
			t.Errorf("the password is %q, want %q", password, text)
		}
	})
}
