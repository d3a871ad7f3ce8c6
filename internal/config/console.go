package config

import (
	"errors"
	"maps"
	"slices"
	"strings"
)

// Console holds the settings of the node console. Of Config it has only Nodes, AdminListen, LogLevel and what the reports need.
type Console struct {
	Config
	Actions bool
}

// consoleSettings declares the variables that only the console has, or that mean something else there.
type consoleSettings struct {
	AdminListen address `env:"ADMIN_LISTEN" envDefault:"127.0.0.1:9090" help:"address to serve on"`
	TokenFile   string  `env:"ADMIN_TOKEN_FILE" help:"path of a file with the token to demand; on loopback, the default is one that is made up and printed"`
	Actions     toggle  `env:"NODE_ACTIONS" envDefault:"false" help:"true allows cordon, drain, fence, delete and the other actions"`
}

// isSharedWithConsole reports whether the console takes a variable of the service. It ignores the rest, so the two can have one environment.
func isSharedWithConsole(name string) bool {
	family, _, _ := strings.Cut(name, "_")
	return slices.Contains([]string{"NODE", "METRICS", "QUERY"}, family) ||
		slices.Contains([]string{"CLUSTER_LABEL", "LOG_LEVEL", "MAX_SERIES"}, name)
}

// LoadForConsole is Load for the node console. It requires only NODE_CLUSTERS.
func LoadForConsole(environ []string) (Console, error) {
	variables := toVariables(environ)
	hasReports := variables["NODE_REPORT_METRIC"] != ""
	isIgnored := func(name, _ string) bool {
		return !isSharedWithConsole(name) || !hasReports && strings.HasPrefix(name, "METRICS_")
	}
	shared := maps.Clone(variables)
	maps.DeleteFunc(shared, isIgnored)
	cfg, found := parseForNodes(shared)
	if variables["NODE_CLUSTERS"] == "" {
		found.fault("NODE_CLUSTERS", errors.New("not set; name a context there, such as the one that kubectl config current-context prints, or in-cluster"))
	}

	var own consoleSettings
	fill(&own, variables, found)
	if own.TokenFile != "" {
		found.add(checkAdminToken(own.TokenFile))
	} else if own.AdminListen != "" && !own.AdminListen.isLoopback() {
		found.fault("ADMIN_TOKEN_FILE", errors.New("not set, and ADMIN_LISTEN is not on loopback; give the path of a file with a token, or listen on 127.0.0.1"))
	}
	cfg, err := found.result(cfg)
	if err != nil {
		return Console{}, err
	}
	cfg.AdminListen = string(own.AdminListen)
	cfg.AdminTokenFile = own.TokenFile
	return Console{Config: cfg, Actions: bool(own.Actions)}, nil
}

// ConsoleHelp lists every setting of the node console.
func ConsoleHelp() string {
	shared := slices.DeleteFunc(declared[settings](), func(v variable) bool { return !isSharedWithConsole(v.name) })
	var first, rest []variable
	for _, v := range shared {
		v.required = v.name == "NODE_CLUSTERS"
		if v.required {
			first = append(first, v)
		} else {
			rest = append(rest, v)
		}
	}
	return describe(slices.Concat(first, declared[consoleSettings](), rest))
}
