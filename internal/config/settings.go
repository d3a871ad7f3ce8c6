package config

// settings declares each variable once, for parsing and for Help.
type settings struct {
	Listen        address  `env:"LISTEN,notEmpty" help:"address to serve on, such as 127.0.0.1:8080 or :8080"`
	MetricsURL    storeURL `env:"METRICS_URL,notEmpty" help:"base URL of the store, such as http://victoria-metrics:8428"`
	Origins       origins  `env:"PAGE_ORIGIN,notEmpty" help:"origin that CORS allows and that may frame the status page, such as https://status.example.com; also a comma-separated list, or *"`
	Refresh       positive `env:"REFRESH_SECS,notEmpty" help:"seconds from the end of one refresh to the start of the next, such as 300"`
	Groups        string   `env:"GROUPS" help:"JSON list of [header, query] pairs or {header, query} objects; required unless GROUPS_FILE is set"`
	GroupsFile    string   `env:"GROUPS_FILE" help:"path of a JSON or YAML file that holds the groups, in place of GROUPS"`
	Days          dayCount `env:"HISTORY_DAYS" envDefault:"30" help:"completed UTC days in each row, 1 to 366"`
	QueryTimeout  positive `env:"QUERY_TIMEOUT_SECS" envDefault:"30" help:"seconds that one query may take"`
	MaxSeries     positive `env:"MAX_SERIES" envDefault:"100000" help:"most series in one refresh, over all groups"`
	SyntaxCheck   toggle   `env:"QUERY_SYNTAX_CHECK" envDefault:"true" help:"false skips parsing the queries at start, for what only the store understands"`
	LogLevel      level    `env:"LOG_LEVEL" envDefault:"info" help:"debug, info, warn or error"`
	AdminListen   address  `env:"ADMIN_LISTEN" help:"address for /livez, /readyz, /metrics, the reports, the desk and the node view, such as :9090; off unless set"`
	StatusPage    toggle   `env:"STATUS_PAGE" envDefault:"false" help:"true adds a status page, its API, badges and a feed to LISTEN"`
	PageTitle     string   `env:"PAGE_TITLE" envDefault:"Status" help:"name of the status page"`
	PageLanguage  language `env:"PAGE_LANGUAGE" envDefault:"en" help:"language of the status page, its feed and its mail: en, de, fr, es or ja"`
	PageReports   toggle   `env:"PAGE_REPORTS" envDefault:"true" help:"false keeps targets, verdicts, budgets and the reports off LISTEN; ADMIN_LISTEN always has the reports"`
	PageDays      dayCount `env:"PAGE_DAYS" help:"completed UTC days that the status page shows, 1 to 366; HISTORY_DAYS unless set"`
	Database      string   `env:"DATABASE" help:"path of a SQLite file, or a postgres:// URL, in which the status page keeps its days and notices"`
	PageURL       pageURL  `env:"PAGE_URL" help:"public address of the status page, such as https://status.example.com/, for links in its feed and API"`
	PageLogoFile  string   `env:"PAGE_LOGO_FILE" help:"path of an SVG, PNG, JPEG, GIF or WebP image to show beside the page's name"`
	PageCSSFile   string   `env:"PAGE_CSS_FILE" help:"path of a style sheet to add to the status page"`
	PageLinks     links    `env:"PAGE_LINKS" help:"JSON object of links for the top of the status page, such as {\"Support\": \"https://example.com/support\"}"`
	NoticesFile   string   `env:"NOTICES_FILE" help:"path of a JSON or YAML file of incidents and maintenance for the status page; an edit needs no restart"`
	DeskTokenFile string   `env:"DESK_TOKEN_FILE" help:"path of a file with a token of 16 or more characters; adds the desk, at /admin/ on ADMIN_LISTEN, to a page with a DATABASE"`
	WebhooksFile  string   `env:"WEBHOOKS_FILE" help:"path of a JSON or YAML list of {url, format, secret, groups} that get the events of a page with a DATABASE"`
	SMTPURL       smtpURL  `env:"SMTP_URL" help:"smtp:// or smtps:// URL of a mail server, with any login; lets visitors subscribe to a page with a DATABASE, MAIL_FROM and PAGE_URL"`
	MailFrom      sender   `env:"MAIL_FROM" help:"sender of the mail, such as Example status <status@example.com>"`
	StatusRefresh positive `env:"STATUS_REFRESH_SECS" envDefault:"60" help:"seconds between two updates of the status page"`
	TokenFile     string   `env:"METRICS_TOKEN_FILE" help:"path of a file with a bearer token for the store; read for each refresh"`
	Headers       headers  `env:"METRICS_HEADERS" help:"JSON object of headers for the store, such as {\"X-Scope-OrgID\": \"team-a\"}"`
	Params        params   `env:"METRICS_PARAMS" help:"JSON object of parameters for every query, such as {\"extra_label\": \"team=a\"}"`
	CAFile        string   `env:"METRICS_CA_FILE" help:"path of the PEM certificates to trust for the store, in place of the system's; read for each refresh"`
	CertFile      string   `env:"METRICS_CERT_FILE" help:"path of a PEM client certificate for mutual TLS; read for each refresh"`
	KeyFile       string   `env:"METRICS_KEY_FILE" help:"path of the PEM key of that certificate; read for each refresh"`

	NodeClusters   clusterList `env:"NODE_CLUSTERS" help:"clusters for the node view: a comma-separated list of [name=]context, where context is in-cluster or one of KUBECONFIG"`
	NodeMetric     string      `env:"NODE_REPORT_METRIC" help:"selector of a per-node pod count for the node view, such as kubelet_running_pods"`
	NodeLabel      string      `env:"NODE_LABEL" envDefault:"node" help:"label of that metric that names the node"`
	ClusterLabel   string      `env:"CLUSTER_LABEL" envDefault:"cluster" help:"label of that metric that names the cluster"`
	NodePoll       positive    `env:"NODE_POLL_SECS" envDefault:"30" help:"seconds between two polls of the node view"`
	NodeLostAfter  lostTimeout `env:"NODE_LOST_AFTER_SECS" envDefault:"300" help:"seconds without a heartbeat after which a node is lost, at least 30"`
	NodeStaleAfter positive    `env:"NODE_STALE_AFTER_SECS" envDefault:"900" help:"seconds after which a node's last report is stale"`
	NodeColumns    list        `env:"NODE_COLUMNS" help:"comma-separated labels of nodes to show"`
	NodePoolLabel  string      `env:"NODE_POOL_LABEL" help:"label of your own that names a node's pool, ahead of those of the clouds"`
	NodeWatches    watchList   `env:"NODE_WATCHES" help:"comma-separated watches, in place of the default, which is all but cordoned; or none"`
	NodeExpected   list        `env:"NODE_EXPECTED" help:"comma-separated [cluster/]node names that must be listed"`
	AdminTokenFile string      `env:"ADMIN_TOKEN_FILE" help:"path of a file with the token that the node view and the reports on ADMIN_LISTEN demand; read for each request"`
}

// Help lists every setting.
func Help() string { return describe(declared[settings]()) }
