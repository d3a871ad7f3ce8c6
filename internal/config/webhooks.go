package config

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"go.yaml.in/yaml/v4"

	"github.com/cluster-health/cluster-health/internal/secretfile"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/notify"
)

// A slip in this file can put a secret anywhere in it. So its faults give a line, and never repeat what is there.

const (
	webhooksVariable = "WEBHOOKS_FILE"
	webhookExample   = "- {url: 'https://hooks.example.com/abc', format: slack, groups: [Services]}"
	maxWebhooks      = 100
)

type webhookKeys struct {
	URL    string    `yaml:"url"`
	Format string    `yaml:"format"`
	Secret string    `yaml:"secret"`
	Groups []*string `yaml:"groups"` // As plain strings, the items with no value would be dropped.
}

func loadWebhooks(path string, groups notices.Directory, found *findings) (hooks []notify.Webhook) {
	items, err := readWebhookItems(path)
	found.add(err)
	lines := map[string]int{} // by URL
	for _, node := range items {
		var faults lineFaults
		hook := readWebhook(node, groups, &faults)
		if hook.URL != "" && lines[hook.URL] != 0 {
			faults.add(node.Line, fmt.Errorf("the url is on line %d too; keep one entry, with all of its groups", lines[hook.URL]))
		}
		lines[hook.URL] = node.Line
		for _, fault := range faults {
			found.fault(fmt.Sprint(webhooksVariable, ", line ", fault.line), fault.err)
		}
		hooks = append(hooks, hook)
	}
	return hooks
}

var lineInError = regexp.MustCompile(`line \d+`)

func readWebhookItems(path string) ([]*yaml.Node, error) {
	data, err := secretfile.Read(webhooksVariable, path)
	if err != nil {
		return nil, err
	}
	doc, err := parseDocument(data)
	switch {
	case err != nil:
		place := strings.TrimSuffix(webhooksVariable+", "+lineInError.FindString(err.Error()), ", ")
		return nil, fmt.Errorf("%s: not one list of YAML or JSON, in UTF-8 and with plain spaces; write each webhook as: %s", place, webhookExample)
	case doc.root == nil:
		return nil, nil
	case doc.root.Kind != yaml.SequenceNode:
		return nil, fmt.Errorf("%s, line %d: not a list; write each webhook as: %s", webhooksVariable, doc.root.Line, webhookExample)
	case len(doc.root.Content) > maxWebhooks:
		return nil, fmt.Errorf("%s: it is over the limit of %d webhooks; remove some", webhooksVariable, maxWebhooks)
	}
	return doc.root.Content, nil
}

func readWebhook(node *yaml.Node, groups notices.Directory, faults *lineFaults) notify.Webhook {
	var keys webhookKeys
	entry := decode(node, &keys, faults)
	for i := range *faults {
		(*faults)[i].err = fmt.Errorf("a key is unknown or repeated, or its value is of the wrong kind; the keys are %s, as in: %s", keysOf[webhookKeys](), webhookExample)
	}
	if *faults != nil {
		return notify.Webhook{}
	}
	entry.forbidEmpty("secret", "groups") // A template that has failed must not turn off the signature or the filter.

	hook := notify.Webhook{URL: strings.TrimSpace(keys.URL), Format: strings.ToLower(strings.TrimSpace(keys.Format))}
	_, isURL := parseHTTPURL(hook.URL)
	if !isURL {
		entry.fault("url", errors.New("url: it is missing, or is no http or https address; write one such as https://hooks.example.com/abc"))
	}
	switch hook.Format {
	case "":
		hook.Format = notify.JSON
	case notify.JSON, notify.Slack:
	default:
		entry.fault("format", errors.New("format: it is not known; write json or slack"))
	}
	secret := strings.TrimSpace(keys.Secret)
	if secret != "" {
		var err error
		hook.Signer, err = standardwebhooks.NewWebhook(secret)
		if err != nil || secret == "whsec_" {
			entry.fault("secret", errors.New("secret: it is not whsec_ and then base64; make one with: echo whsec_$(openssl rand -base64 32)"))
		}
	}
	if entry.has("groups") && entry.listsNothing("groups") {
		entry.fault("groups", errors.New("groups: it lists none; list some, or remove the key for all"))
	}
	for i, name := range keys.Groups {
		if name == nil {
			entry.fault("groups", fmt.Errorf("groups: item %d has no value; write a group's header or title there, or remove it", i+1))
			continue
		}
		group, cause := groups.Resolve(notices.Target{Group: *name})
		if cause != "" && groups != nil { // With none, the groups have a fault of their own.
			entry.fault("groups", fmt.Errorf("groups: no group has item %d as its header or title; write it as the groups have it", i+1))
		}
		hook.Groups = append(hook.Groups, group...)
	}
	return hook
}
