package cloud

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	"github.com/gardener/machine-controller-manager/pkg/util/provider/driver"
	"github.com/gardener/machine-controller-manager/pkg/util/provider/machinecodes/codes"
	"github.com/gardener/machine-controller-manager/pkg/util/provider/machinecodes/status"
)

// Driver is machine-controller-manager's client of a Cloud.
type Driver struct{ URL string }

func referenceTo(machine *machinev1alpha1.Machine) reference {
	return reference{Machine: machine.Name, ProviderID: machine.Spec.ProviderID}
}

// CreateMachine implements driver.Driver.
func (d Driver) CreateMachine(ctx context.Context, r *driver.CreateMachineRequest) (*driver.CreateMachineResponse, error) {
	pool := r.Machine.Spec.NodeTemplateSpec.Labels[v1beta1constants.LabelWorkerPool]
	vm, err := call[VM](ctx, d.URL+pathCreate, createRequest{Machine: r.Machine.Name, Pool: pool, Zone: r.MachineClass.NodeTemplate.Zone})
	return &driver.CreateMachineResponse{ProviderID: vm.ProviderID, NodeName: vm.Node}, err
}

// InitializeMachine implements driver.Driver.
func (d Driver) InitializeMachine(ctx context.Context, r *driver.InitializeMachineRequest) (*driver.InitializeMachineResponse, error) {
	vm, err := call[VM](ctx, d.URL+pathInitialize, referenceTo(r.Machine))
	return &driver.InitializeMachineResponse{ProviderID: vm.ProviderID, NodeName: vm.Node}, err
}

// GetMachineStatus implements driver.Driver.
func (d Driver) GetMachineStatus(ctx context.Context, r *driver.GetMachineStatusRequest) (*driver.GetMachineStatusResponse, error) {
	vm, err := call[VM](ctx, d.URL+pathGet, referenceTo(r.Machine))
	if err == nil && !vm.Initialized {
		err = status.Error(codes.Uninitialized, "the VM is not initialized")
	}
	return &driver.GetMachineStatusResponse{ProviderID: vm.ProviderID, NodeName: vm.Node}, err
}

// DeleteMachine implements driver.Driver. The orphan collector passes a placeholder Machine without a UID.
func (d Driver) DeleteMachine(ctx context.Context, r *driver.DeleteMachineRequest) (*driver.DeleteMachineResponse, error) {
	_, err := call[VM](ctx, d.URL+pathDelete, deleteRequest{VM: referenceTo(r.Machine), Orphan: r.Machine.UID == ""})
	return &driver.DeleteMachineResponse{}, err
}

// ListMachines implements driver.Driver. Like the AWS driver, it lists all VMs of the shoot for any class.
func (d Driver) ListMachines(ctx context.Context, _ *driver.ListMachinesRequest) (*driver.ListMachinesResponse, error) {
	vms, err := call[[]VM](ctx, d.URL+pathList, struct{}{})
	machines := map[string]string{}
	for _, vm := range vms {
		machines[vm.ProviderID] = vm.Machine
	}
	return &driver.ListMachinesResponse{MachineList: machines}, err
}

// GetVolumeIDs implements driver.Driver. The cloud has no volumes.
func (Driver) GetVolumeIDs(context.Context, *driver.GetVolumeIDsRequest) (*driver.GetVolumeIDsResponse, error) {
	return &driver.GetVolumeIDsResponse{}, nil
}

// call returns errors with machine-controller-manager's codes, which decide what it does next.
func call[Response, Request any](ctx context.Context, url string, request Request) (Response, error) {
	var response Response
	code, body, err := post(ctx, url, request)
	switch {
	case err != nil:
		return response, status.Error(codes.Unavailable, err.Error())
	case code == http.StatusNotFound:
		return response, status.Error(codes.NotFound, errNotFound.Error())
	case code == http.StatusNotImplemented:
		return response, status.Error(codes.Unimplemented, string(body))
	case code != http.StatusOK:
		return response, status.Error(codes.Unavailable, string(body))
	}
	err = json.Unmarshal(body, &response)
	return response, err
}

func post[Request any](ctx context.Context, url string, request Request) (code int, body []byte, err error) {
	encoded, err := json.Marshal(request)
	if err != nil {
		return 0, nil, err
	}
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(encoded))
	if err != nil {
		return 0, nil, err
	}
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		return 0, nil, err
	}
	defer func() { _ = response.Body.Close() }()
	body, err = io.ReadAll(response.Body)
	return response.StatusCode, body, err
}
