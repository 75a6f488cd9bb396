//! What claims and the keeper need of Unix sockets, beyond the standard library.

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::net::{
    AddressFamily, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, ReturnFlags,
    SendAncillaryBuffer, SendAncillaryMessage, SendFlags, SocketFlags, SocketType, netlink,
};

/// Sends `bytes`, and a copy of `descriptor`, as one message.
pub fn send(socket: &UnixStream, bytes: &[u8], descriptor: Option<BorrowedFd>) -> io::Result<()> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    if descriptor.is_some() {
        control.push(SendAncillaryMessage::ScmRights(descriptor.as_slice()));
    }
    rustix::net::sendmsg(socket, &[IoSlice::new(bytes)], &mut control, SendFlags::NOSIGNAL)?;
    Ok(())
}

/// Receives one message from [`send`], and gives its length, which is 0 at the end.
pub fn receive(socket: &UnixStream, bytes: &mut [u8]) -> io::Result<(usize, Option<OwnedFd>)> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    let buffers = &mut [IoSliceMut::new(bytes)];
    let message = rustix::net::recvmsg(socket, buffers, &mut control, RecvFlags::CMSG_CLOEXEC)?;
    if message.flags.contains(ReturnFlags::CTRUNC) {
        return Err(io::Error::from_raw_os_error(libc::EMFILE));
    }
    let descriptor = control.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut descriptors) => descriptors.next(),
        _ => None,
    });
    Ok((message.bytes, descriptor))
}

/// The calls that are waiting on `listener`.
pub fn accept_all(listener: &UnixListener) -> impl Iterator<Item = UnixStream> {
    let flags = SocketFlags::NONBLOCK | SocketFlags::CLOEXEC;
    std::iter::from_fn(move || rustix::net::accept_with(listener, flags).ok().map(UnixStream::from))
}

pub fn has_hung_up(connection: &impl AsFd) -> bool {
    poll(&mut [PollFd::new(connection, PollFlags::empty())], Some(&Timespec::default())) == Ok(1)
}

/// Sleeps until one of `descriptors` can be read, and gives whether one can.
pub fn await_input<'a>(
    descriptors: impl IntoIterator<Item = BorrowedFd<'a>>,
    patience: Duration,
) -> bool {
    let each = descriptors.into_iter().map(|it| PollFd::from_borrowed_fd(it, PollFlags::IN));
    let patience = Timespec::try_from(patience).ok();
    poll(&mut Vec::from_iter(each), patience.as_ref()).is_ok_and(|ready| ready > 0)
}

/// Who began to listen on the other end. The process id is 0 if it is in another namespace.
pub fn peer(connection: &UnixStream) -> Option<libc::ucred> {
    let mut peer = libc::ucred { pid: 0, uid: 0, gid: 0 };
    let (socket, mut size) = (connection.as_raw_fd(), size_of_val(&peer) as libc::socklen_t);
    // SAFETY: the answer has the size that we give.
    let status = unsafe {
        libc::getsockopt(
            socket,
            libc::SOL_SOCKET,
            libc::SO_PEERCRED,
            (&raw mut peer).cast(),
            &mut size,
        )
    };
    (status == 0).then_some(peer)
}

/// Shows `each` the rest of every abstract name that starts with `prefix` and is listened on.
pub fn for_each_name(prefix: &str, mut each: impl FnMut(&str)) {
    let mut with_prefix = |name: &[u8]| {
        if let Some(Ok(rest)) = name.strip_prefix(prefix.as_bytes()).map(str::from_utf8) {
            each(rest);
        }
    };
    // Some kernels and sandboxes lack the first way, and some systems the second.
    if names_from_kernel(&mut with_prefix).is_none() {
        names_from_proc(&mut with_prefix);
    }
}

/// Asks as `ss` does. The layouts are those of `linux/netlink.h` and `linux/unix_diag.h`.
fn names_from_kernel(each: &mut impl FnMut(&[u8])) -> Option<()> {
    const SOCK_DIAG_BY_FAMILY: u16 = 20;
    const LISTENING: u32 = 1 << 10;
    const SHOW_NAME: u32 = 1;
    /// The headers of a message and of a socket's record. The name is the first attribute.
    const HEADERS: usize = 32;
    let flags = (libc::NLM_F_REQUEST | libc::NLM_F_DUMP) as u16;
    let filter = [LISTENING, 0, SHOW_NAME, 0, 0].map(u32::to_ne_bytes);
    let request = [
        &40u32.to_ne_bytes()[..],
        &SOCK_DIAG_BY_FAMILY.to_ne_bytes(),
        &flags.to_ne_bytes(),
        &[0; 8],
        &[libc::AF_UNIX as u8, 0, 0, 0],
        filter.as_flattened(),
    ];
    let protocol = Some(netlink::SOCK_DIAG);
    let socket = rustix::net::socket(AddressFamily::NETLINK, SocketType::DGRAM, protocol).ok()?;
    rustix::net::send(&socket, &request.concat(), SendFlags::empty()).ok()?;

    let short =
        |bytes: &[u8], at: usize| Some(u16::from_ne_bytes(*bytes.get(at..)?.first_chunk()?));
    let mut buffer = vec![0; 1 << 15];
    loop {
        let (length, _) = rustix::net::recv(&socket, &mut buffer, RecvFlags::empty()).ok()?;
        let mut rest = &buffer[..length];
        while let Some(&size) = rest.first_chunk() {
            let (message, after) = rest.split_at_checked(u32::from_ne_bytes(size) as usize)?;
            if short(message, 4)? != SOCK_DIAG_BY_FAMILY {
                // The last message holds the status of the whole answer.
                return (message.get(16..20)? == [0; 4]).then_some(());
            }
            let attribute =
                short(message, HEADERS).and_then(|size| message[HEADERS..].get(4..size.into()));
            if let Some([0, name @ ..]) = attribute {
                each(name);
            }
            rest = after;
        }
    }
}

fn names_from_proc(each: &mut impl FnMut(&[u8])) {
    // Connections show their listener's name too, but only the listener has this flag.
    const ACCEPTS: &str = "00010000";
    let table = std::fs::read("/proc/net/unix").unwrap_or_default();
    for line in String::from_utf8_lossy(&table).lines() {
        if let Some((fields, name)) = line.split_once(" @")
            && fields.split(' ').nth(3) == Some(ACCEPTS)
        {
            each(name.as_bytes());
        }
    }
}
