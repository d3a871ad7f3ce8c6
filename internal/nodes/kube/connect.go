package kube

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // for a kubeconfig with that auth-provider
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/cluster-health/cluster-health/internal/safetext"
)

// InCluster is the context that stands for the pod's own service account.
const InCluster = "in-cluster"

// Connection is the way to an API server, with the credentials as they were when it was made.
type Connection struct {
	Config *rest.Config
	HTTP   *http.Client
	base   *url.URL
}

// Connect loads a kubeconfig context, or InCluster. It sends nothing, and its errors repeat no secret.
func Connect(contextName, userAgent string) (Connection, error) {
	config, err := loadConfig(contextName)
	if err != nil {
		return Connection{}, err
	}
	config.UserAgent = userAgent
	if config.ExecProvider != nil {
		config.ExecProvider.StdinUnavailable = true
	}
	// Send an id-token that cannot be refreshed as a plain token. client-go would keep the first one for good.
	provider := config.AuthProvider
	if provider != nil && provider.Name == "oidc" && provider.Config["refresh-token"] == "" {
		config.AuthProvider = nil
		config.BearerToken = provider.Config["id-token"]
	}
	base, _, err := rest.DefaultServerUrlFor(config)
	transport, transportErr := rest.TransportFor(config)
	err = errors.Join(err, transportErr)
	if err != nil {
		return Connection{}, badContextError(contextName, err)
	}
	// Follow no redirect, which would take the credentials along.
	client := &http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return Connection{Config: config, HTTP: client, base: base}, nil
}

func loadConfig(contextName string) (*rest.Config, error) {
	if contextName == InCluster {
		config, err := rest.InClusterConfig()
		if err != nil {
			return nil, errors.New("this is not a pod with a service account token; mount one, or name a kubeconfig context in NODE_CLUSTERS")
		}
		return config, nil
	}
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.MigrationRules = nil // Migrating would write files.
	kubeconfig, err := rules.Load()
	switch {
	case err != nil: // The error is not repeated, since it may quote the file.
		return nil, errors.New("the kubeconfig cannot be read or parsed; check KUBECONFIG, and try: kubectl config view")
	case kubeconfig.Contexts[contextName] == nil:
		return nil, fmt.Errorf("the kubeconfig has no context %s; check NODE_CLUSTERS and KUBECONFIG, and see: kubectl config get-contexts", safetext.Quote(contextName))
	}
	loader := clientcmd.NewNonInteractiveClientConfig(*kubeconfig, contextName, &clientcmd.ConfigOverrides{}, rules)
	config, err := loader.ClientConfig()
	if err != nil {
		return nil, badContextError(contextName, err)
	}
	return config, nil
}

func badContextError(contextName string, err error) error {
	cause := safetext.Excerpt(err.Error())
	if strings.ContainsAny(cause, "@/") {
		cause = "a file or URL that it names is bad" // Its name may be a secret that was put in the wrong place.
	}
	return fmt.Errorf("the context %s cannot be used (%s); correct it in the kubeconfig", safetext.Quote(contextName), cause)
}

// TransportError explains a request that got no response.
func TransportError(err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err // The wrapper repeats the URL.
	}
	if errors.As(err, new(*tls.CertificateVerificationError)) {
		return misconfiguredError{fmt.Errorf("%s; check the server and its certificate authority in the kubeconfig", safetext.Excerpt(err.Error()))}
	}
	text := err.Error()
	if strings.HasPrefix(text, "getting credentials") || strings.Contains(text, "invalid header field") {
		return fmt.Errorf("cannot log in: %s; check the user's token or login plugin in the kubeconfig", safetext.Excerpt(text))
	}
	return fmt.Errorf("cannot reach the API server: %s; check that it runs, and the way to it", safetext.Excerpt(err.Error()))
}
