package stdlib

import (
	"errors"
	"io/fs"
	"strings"
	"syscall"

	"troupe/pkg/internal/host"
	"troupe/pkg/internal/ruby/interp"
)

var errnoClasses = defineErrnos(map[syscall.Errno]string{
	syscall.EPERM: "EPERM", syscall.ENOENT: "ENOENT", syscall.ESRCH: "ESRCH", syscall.EINTR: "EINTR", syscall.EIO: "EIO",
	syscall.EBADF: "EBADF", syscall.ECHILD: "ECHILD", syscall.EAGAIN: "EAGAIN", syscall.EACCES: "EACCES", syscall.EBUSY: "EBUSY",
	syscall.EEXIST: "EEXIST", syscall.ENOTDIR: "ENOTDIR", syscall.EISDIR: "EISDIR", syscall.EINVAL: "EINVAL", syscall.ENOSPC: "ENOSPC",
	syscall.EROFS: "EROFS", syscall.EPIPE: "EPIPE", syscall.ERANGE: "ERANGE", syscall.ENAMETOOLONG: "ENAMETOOLONG",
	syscall.ENOTEMPTY: "ENOTEMPTY", syscall.ELOOP: "ELOOP", syscall.ENETUNREACH: "ENETUNREACH", syscall.ECONNRESET: "ECONNRESET",
	syscall.ETIMEDOUT: "ETIMEDOUT", syscall.ECONNREFUSED: "ECONNREFUSED", syscall.EHOSTUNREACH: "EHOSTUNREACH",
})

func describeErrno(number syscall.Errno) string {
	text := number.Error()
	return strings.ToUpper(text[:1]) + text[1:]
}

func defineErrnos(names map[syscall.Errno]string) map[syscall.Errno]*interp.Class {
	classes, outer := map[syscall.Errno]*interp.Class{}, module("Errno")
	for number, name := range names {
		class := interp.DefineClass(outer, name, interp.SystemCallError)
		class.DefConst("Errno", interp.Int(number))
		class.Def("errno", 0, 0, func(call) value { return interp.Int(number) })
		class.DefPrivate("initialize", 0, 1, func(c call) value {
			text := describeErrno(number)
			if c.Arg(0) != nil {
				text += " - " + c.Str(0)
			}
			c.Args = []value{str(text)}
			return c.Super()
		})
		classes[number] = class
	}
	return classes
}

// checkSystem raises the Errno exception for err, if there is one. function is
// the C function that Ruby names in its message, or "".
func checkSystem(vm *interp.VM, err error, function, subject string) {
	if host.Guard(err) == nil {
		return
	}
	number, _ := errors.AsType[syscall.Errno](err)
	switch {
	case errnoClasses[number] != nil:
	case errors.Is(err, fs.ErrNotExist):
		number = syscall.ENOENT
	case errors.Is(err, fs.ErrPermission):
		number = syscall.EACCES
	default:
		vm.Decline("Ruby's answer to this failure: %v", err)
	}
	if function != "" {
		function = " @ " + function
	}
	interp.Raise(errnoClasses[number], "%s%s - %s", describeErrno(number), function, subject)
}
