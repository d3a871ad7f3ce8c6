// Package config turns the environment and the groups into one validated value.
package config

import (
	"errors"
	"log/slog"
	"time"

	"github.com/cluster-health/cluster-health/internal/process/clock"
	"github.com/cluster-health/cluster-health/internal/promapi"
	"github.com/cluster-health/cluster-health/internal/statuspage/database"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
)

// Config holds every setting of the service.
type Config struct {
	Listen         string
	AdminListen    string // empty if there is no admin port
	AdminTokenFile string // empty if its routes that only read are open
	Store          promapi.Store
	Origins        []string // as browsers write them, or a lone "*"
	Refresh        time.Duration
	Days           int
	MaxSeries      int
	LogLevel       slog.Level
	Groups         []Group
	Page           *Page             // nil if the status page is off
	NoticesFile    string            // empty if there is none
	Notices        []notices.Notice  // only from LoadForCheck, since a fault in them must not stop the service
	Database       database.Location // of the status page; zero if there is none
	Desk           *Desk             // nil if it is off
	Notify         *Notify           // nil if there are neither webhooks nor mail
	Nodes          *Nodes            // nil if the node view is off
	Warnings       []Warning
}

// Load reads the settings from variables in the form of os.Environ. Its error has one line for
// each fault. A caller that cannot exit after an error must let another process try first: see query.ErrSlowParse.
func Load(environ []string) (Config, error) {
	variables := toVariables(environ)
	cfg, found := loadToServe(variables)
	if cfg.Page == nil && variables["DATABASE"] != "" {
		found.warn("DATABASE", "only the status page uses it, so nothing is kept; set STATUS_PAGE=true, or unset it")
	}
	return found.result(cfg)
}

// LoadForCheck is Load for the check command. The variables that only serving needs may be unset, and it reads the notices too.
func LoadForCheck(environ []string) (Config, error) {
	cfg, found := loadToServe(toVariables(environ), servingOnlyVariables()...)
	return withNotices(cfg, found)
}

// LoadForReport is LoadForCheck for the report command, which reads the database even with the page off.
func LoadForReport(environ []string) (Config, error) {
	variables := toVariables(environ)
	// These need a page that serves, and may be set for that or for the notice command.
	for _, name := range []string{deskVariable, webhooksVariable, smtpVariable, "MAIL_FROM"} {
		delete(variables, name)
	}
	cfg, found := loadToServe(variables, servingOnlyVariables()...)
	if cfg.Page == nil {
		cfg.Database = loadDatabase(variables["DATABASE"], found)
	}
	return withNotices(cfg, found)
}

// LoadDatabase is Load for the commands that need nothing but the database.
func LoadDatabase(environ []string) (database.Location, error) {
	var found findings
	text := toVariables(environ)["DATABASE"]
	if text == "" {
		found.fault("DATABASE", errors.New("not set; give the path or the URL that the service has"))
	}
	location := loadDatabase(text, &found)
	return location, found.err()
}

// LoadDirectory is Load for the import command. It reads only the groups, and returns none if they are not set.
func LoadDirectory(environ []string) (notices.Directory, error) {
	variables := toVariables(environ)
	s := settings{Groups: variables["GROUPS"], GroupsFile: variables["GROUPS_FILE"]}
	if s.Groups == "" && s.GroupsFile == "" {
		return nil, nil
	}
	var found findings
	cfg := Config{Groups: loadGroups(s, &found)}
	return cfg.Directory(), found.err()
}

func loadDatabase(text string, found *findings) database.Location {
	location, err := database.ParseLocation(text)
	if err != nil {
		found.fault("DATABASE", err)
	}
	return location
}

func withNotices(cfg Config, found *findings) (Config, error) {
	if cfg.NoticesFile == "" {
		return found.result(cfg)
	}
	now := clock.Now()
	edition := readNoticesFile(cfg.NoticesFile).parse(now, cfg.Database.IsSet())
	cfg.Notices = edition.Notices()
	warnings := edition.Warnings
	directory := cfg.Directory()
	for _, notice := range cfg.Notices {
		warnings = append(warnings, directory.Warnings(notice, 0, now.Unix())...)
	}
	for _, text := range warnings {
		found.warnings = append(found.warnings, Warning{Text: text})
	}
	found.faults = append(found.faults, edition.Faults...)
	return found.result(cfg)
}

func servingOnlyVariables() []string { return []string{"LISTEN", "PAGE_ORIGIN", "REFRESH_SECS"} }

func loadToServe(variables map[string]string, notRequired ...string) (Config, *findings) {
	s, cfg, found := parse(variables, notRequired...)
	checkAdminPort(s, cfg, found)
	if cfg.Page != nil {
		cfg.Database = loadDatabase(s.Database, found)
	}
	cfg.Desk = loadDesk(s, variables, found)
	cfg.Groups = loadGroups(s, found)
	cfg.Notify = loadNotify(s, variables, cfg.Directory(), found)
	return cfg, found
}

// LoadForInit is Load for the init command. It requires only the store, and reads no groups.
func LoadForInit(environ []string) (Config, error) {
	_, cfg, found := parse(toVariables(environ), servingOnlyVariables()...)
	return found.result(cfg)
}

// LoadForNodes is Load for the nodes command. It requires only a source of nodes, and reads no groups.
func LoadForNodes(environ []string) (Config, error) {
	cfg, found := parseForNodes(toVariables(environ))
	if cfg.Nodes == nil && found.faults == nil {
		found.fault("NODE_CLUSTERS", errors.New("not set; name a kubeconfig context there, or set NODE_REPORT_METRIC and METRICS_URL"))
	}
	return found.result(cfg)
}

// parseForNodes is parse for a program that has only the node view. It requires the store only if there are reports to read.
func parseForNodes(variables map[string]string) (Config, *findings) {
	notRequired := servingOnlyVariables()
	if variables["NODE_REPORT_METRIC"] == "" {
		notRequired = append(notRequired, "METRICS_URL")
	}
	_, cfg, found := parse(variables, notRequired...)
	return cfg, found
}

// parse reads every setting but the groups. The variables in notRequired may be unset.
func parse(variables map[string]string, notRequired ...string) (settings, Config, *findings) {
	// Start with SyntaxCheck on, so that the queries are checked even if that setting has a bad value.
	s := settings{SyntaxCheck: true}
	found := &findings{}
	fill(&s, variables, found, notRequired...)
	checkProxies(variables, found)
	return s, Config{
		Listen:         string(s.Listen),
		AdminListen:    string(s.AdminListen),
		AdminTokenFile: s.AdminTokenFile,
		Store: promapi.Store{
			URL:     s.MetricsURL.url,
			Access:  loadAccess(s, found),
			Timeout: seconds(s.QueryTimeout),
		},
		Origins:     s.Origins,
		Refresh:     seconds(s.Refresh),
		Days:        int(s.Days),
		MaxSeries:   int(s.MaxSeries),
		LogLevel:    slog.Level(s.LogLevel),
		Page:        loadPage(s, found),
		NoticesFile: s.NoticesFile,
		Nodes:       loadNodes(s, found),
	}, found
}
