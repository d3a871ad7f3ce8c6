package safetext

import (
	"testing"
)

func TestSecretsInURLs(t *testing.T) {
	for name, want := range map[string]struct{ masked, stripped string }{
		"https://probe:pw@shop.example/ping?token=abc":  {"https://***@shop.example/ping?token=***", "https://shop.example/ping"},
		"https://t0ken@shop.example":                    {"https://***@shop.example", "https://shop.example"},
		"redis://:p@ss@cache:6379/0":                    {"redis://***@cache:6379/0", "redis://cache:6379/0"},
		"probe:pw@shop.example/a@b":                     {"***@shop.example/a@b", "shop.example/a@b"},
		"Shop (https://u:p@shop.example)":               {"Shop (https://***@shop.example)", "Shop (https://shop.example)"},
		"shop.example/?region=eu&API_KEY=abc":           {"shop.example/?region=eu&API_KEY=***", "shop.example/?region=eu"},
		"h/?X-Amz-Signature=a&v=1&password=b&region=eu": {"h/?X-Amz-Signature=***&v=1&password=***&region=eu", "h/&region=eu"},
		"h/#access_token=abc":                           {"h/#access_token=***", "h/"},
	} {
		if got := MaskSecrets(name); got != want.masked || Quote(name) != `"`+got+`"` || Excerpt(`{instance="`+name+`"}`) != `{instance="`+got+`"}` {
			t.Errorf("%s is masked as %s, %s and %s; want %s", name, got, Quote(name), Excerpt(`{instance="`+name+`"}`), want.masked)
		}
		if got := StripSecrets(name); got != want.stripped {
			t.Errorf("%s is stripped to %s, want %s", name, got, want.stripped)
		}
	}
	for name, want := range map[string]string{
		"https://probe:pw@shop.example/ping?token=abc&lang=en":                           "https://***@shop.example/ping?token=***&lang=en",
		"amqp://app:pa/s#s?@queue:5672/a@b":                                              "amqp://***@queue:5672/a@b",
		"blackbox/probe:pw@shop.example/ping":                                            "blackbox/***@shop.example/ping",
		"Orders (app:pw@tcp(db:3306)/orders)":                                            "Orders (***@tcp(db:3306)/orders)",
		`https://probe:my "own" pw@shop.example/a@b`:                                     "https://***@shop.example/a@b",
		"host=db password=abc user=app":                                                  "host=db password=*** user=app",
		"Shop (https://shop.example:8443) ops@example.org":                               "Shop (https://shop.example:8443) ops@example.org",
		"h/?target=https%3A%2F%2Fu%3Ap%2521w%40a.example%2F%3Ftoken%3Da%2Fb%26v%3D1&m=2": "h/?target=https%3A%2F%2F***%40a.example%2F%3Ftoken%3D***%26v%3D1&m=2",
		"h/?target=https%3A%2F%2Fa.example%3Fmail%3Dops%40example.org":                   "h/?target=https%3A%2F%2Fa.example%3Fmail%3Dops%40example.org",
		"sip:alice:pw@pbx.example":                                                       "***@pbx.example",
		"probe:pw@shop.example/?next=https://a.example":                                  "***@shop.example/?next=https://a.example",
		"bot:pw@registry.example/app@sha256:9f2c":                                        "***@registry.example/app@sha256:9f2c",
		"registry.example:5000/team/app:v2@sha256:9f2c":                                  "registry.example:5000/team/app:v2@sha256:9f2c",
		"https://wiki.example/User:ops@example.org":                                      "https://wiki.example/User:ops@example.org",
		"https://[2001:db8::1]:8443/@ops":                                                "https://[2001:db8::1]:8443/@ops",
	} {
		if got := MaskSecrets(name); got != want || MaskSecrets(got) != want {
			t.Errorf("%s is masked as %s, and then as %s; want %s", name, got, MaskSecrets(got), want)
		}
	}
	for _, name := range []string{
		"", "node-1:9100", "[2001:db8::1]:9100", "getty@tty1.service", "ops@example.com", "https://social.example/@ops", "two\nlines",
		"https://shop.example:8443/?keyword=a&design=b&author=c&mail=a@b", "https://shop.example?mail=a:b@c", "key=value", "https://a.example/?page=2",
		"app:v2@sha256:9f2c", "mailto:ops@example.org",
	} {
		masked := MaskSecrets(name)
		stripped := StripSecrets(name)
		if masked != name || stripped != name {
			t.Errorf("%q holds no secret, but becomes %q and %q", name, masked, stripped)
		}
	}
}

func BenchmarkMaskSecrets(b *testing.B) {
	for b.Loop() {
		MaskSecrets("https://shop.example/api/v1/ping?region=eu&lang=en")
	}
}
