//! What claims need of Unix sockets, and the standard library does not offer.

use std::ffi::{c_char, c_int};
use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::os::unix::net::UnixStream;

/// Connects to an abstract socket. The standard library would wait while its backlog is full.
pub fn connect_abstract(name: &[u8]) -> io::Result<UnixStream> {
    let mut address = libc::sockaddr_un { sun_family: libc::AF_UNIX as _, sun_path: [0; 108] };
    let path = address.sun_path.get_mut(1..=name.len()).ok_or(io::ErrorKind::InvalidInput)?;
    path.iter_mut().zip(name).for_each(|(into, &byte)| *into = byte as c_char);
    let length = std::mem::offset_of!(libc::sockaddr_un, sun_path) + 1 + name.len();
    let kind = libc::SOCK_STREAM | libc::SOCK_NONBLOCK | libc::SOCK_CLOEXEC;
    let checked = |result| if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) };
    // SAFETY: the new descriptor has no other owner, and the address is as long as we say.
    unsafe {
        let socket = UnixStream::from_raw_fd(checked(libc::socket(libc::AF_UNIX, kind, 0))?);
        checked(libc::connect(socket.as_raw_fd(), (&raw const address).cast(), length as _))?;
        Ok(socket)
    }
}

/// The control data that carries one descriptor.
#[repr(C)]
struct Rights {
    header: libc::cmsghdr,
    descriptor: c_int,
}

/// Sends a copy of `descriptor`, with a byte that says what it is.
pub fn send_descriptor(socket: &UnixStream, label: u8, descriptor: BorrowedFd) -> io::Result<()> {
    // SAFETY: the message is valid during the call.
    let send = |message: &mut libc::msghdr| unsafe {
        libc::sendmsg(socket.as_raw_fd(), message, libc::MSG_NOSIGNAL)
    };
    exchange(label, descriptor.as_raw_fd(), send).map(drop)
}

/// Receives one byte, and the descriptor that came with it if any did.
pub fn receive_descriptor(socket: &UnixStream) -> io::Result<(u8, Option<OwnedFd>)> {
    // SAFETY: the message is valid during the call.
    let receive = |message: &mut libc::msghdr| unsafe {
        libc::recvmsg(socket.as_raw_fd(), message, libc::MSG_CMSG_CLOEXEC)
    };
    let (label, descriptor) = exchange(0, -1, receive)?;
    // SAFETY: the kernel has just made this descriptor, and it has no other owner.
    Ok((label, (descriptor >= 0).then(|| unsafe { OwnedFd::from_raw_fd(descriptor) })))
}

/// Lets `call` send or receive a message of one byte and one descriptor, and gives those two back.
fn exchange(
    mut label: u8,
    descriptor: c_int,
    call: impl FnOnce(&mut libc::msghdr) -> isize,
) -> io::Result<(u8, c_int)> {
    // SAFETY: zero is a valid value for every field of these two, and `CMSG_LEN` only adds.
    let (header, mut message, length): (_, libc::msghdr, _) = unsafe {
        (std::mem::zeroed(), std::mem::zeroed(), libc::CMSG_LEN(size_of::<c_int>() as _))
    };
    let mut rights = Rights { header, descriptor };
    rights.header.cmsg_len = length as _;
    (rights.header.cmsg_level, rights.header.cmsg_type) = (libc::SOL_SOCKET, libc::SCM_RIGHTS);
    let mut bytes = libc::iovec { iov_base: (&raw mut label).cast(), iov_len: 1 };
    (message.msg_iov, message.msg_iovlen) = (&raw mut bytes, 1);
    (message.msg_control, message.msg_controllen) = ((&raw mut rights).cast(), length as _);
    match call(&mut message) {
        ..0 => Err(io::Error::last_os_error()),
        0 => Err(io::ErrorKind::UnexpectedEof.into()),
        _ if message.msg_flags & libc::MSG_CTRUNC != 0 => {
            Err(io::Error::from_raw_os_error(libc::EMFILE))
        }
        _ => Ok((label, rights.descriptor)),
    }
}
