package agent

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os/exec"
	"runtime"

	"golang.org/x/sys/unix"
)

// Isolated runs a command in a network of its own, where only some addresses of our loopback answer: Facter
// would ask cloud metadata services. The error matches errors.ErrUnsupported if we may not make such a network.
func Isolated(command *exec.Cmd, addresses ...string) (output []byte, err error) {
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		runtime.LockOSThread() // never unlocked, so that the thread ends with its network
		if err = enterNewNetwork(); err != nil {
			err = fmt.Errorf("%w: %v", errors.ErrUnsupported, err)
			return
		}
		for _, address := range addresses {
			var inside net.Listener
			if inside, err = net.Listen("tcp", address); err != nil {
				return
			}
			defer inside.Close()
			go forward(inside, address)
		}
		output, err = command.CombinedOutput()
	}()
	<-ended
	return output, err
}

func enterNewNetwork() error {
	if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
		return err
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	loopback, _ := unix.NewIfreq("lo") // the name fits
	loopback.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback)
}

// forward dials from other threads, which are in the first network.
func forward(inside net.Listener, address string) {
	for {
		near, err := inside.Accept()
		if err != nil {
			return
		}
		far, err := net.Dial("tcp", address)
		if err != nil {
			near.Close()
			continue
		}
		for _, way := range [][2]net.Conn{{near, far}, {far, near}} {
			go func() {
				_, _ = io.Copy(way[0], way[1]) // either end sees the connection close
				way[0].Close()
			}()
		}
	}
}
