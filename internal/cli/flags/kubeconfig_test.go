package flags

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/pflag"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

func TestFlagsHoldForAConfigurationThatIgnoresThem(t *testing.T) {
	var k kubeFlags
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	k.addFlags(set)
	if err := set.Parse([]string{"--as=viewer", "--as-group=a", "--as-user-extra=k=1", "--as-user-extra=k=2=3"}); err != nil {
		t.Fatal(err)
	}
	likeInAPod := clientcmd.NewDefaultClientConfig(*clientcmdapi.NewConfig(),
		&clientcmd.ConfigOverrides{ClusterInfo: clientcmdapi.Cluster{Server: "https://127.0.0.1:1"}})

	config, err := k.restConfig(likeInAPod)
	if err != nil {
		t.Fatal(err)
	}
	want := rest.ImpersonationConfig{UserName: "viewer", Groups: []string{"a"}, Extra: map[string][]string{"k": {"1", "2=3"}}}
	if diff := cmp.Diff(want, config.Impersonate); diff != "" || config.Timeout != 30*time.Second {
		t.Errorf("got the timeout %s, and another impersonation:\n%s", config.Timeout, diff)
	}
}
