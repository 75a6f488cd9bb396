//! One job's way from its arrival to its cards.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant, SystemTime};

use opencl_target_core::claim::{Call, call, card_name};

use super::line::{Line, TicketName};
use super::ticket::{Heard, Ticket, hear};
use super::wish::{Claim, Wish};

/// The queue's timer stops for good if a job is killed between a tick and restarting it.
const LONGEST_SLEEP: Duration = Duration::from_secs(60);
/// How soon to look again when something in our way cannot be watched.
const RETRY_AFTER: Duration = Duration::from_millis(10);

#[derive(Default)]
pub struct Waiter {
    /// 0 until it has lined up. It keeps its place if it has to wait again.
    arrival: u64,
    ticket: Option<Ticket>,
}

/// What stands between a job and its cards.
#[derive(Default)]
struct Obstacles {
    /// Each ends when a job that is in the way does.
    watched: Vec<UnixStream>,
    has_an_unwatched: bool,
}

impl Waiter {
    /// Takes cards that are free now, and that no waiting job wishes for.
    pub fn try_claim(&mut self, wish: &Wish) -> io::Result<Option<Claim>> {
        if !wish.has_a_free_card() {
            return Ok(None);
        }
        let arrival = if self.arrival == 0 { u64::MAX } else { self.arrival };
        Ok(self.look(wish, &mut Line::before(wish.scope, arrival))?.ok())
    }

    /// Takes a place in line, which [`wait`](Self::wait) needs.
    pub fn line_up(&mut self, wish: &Wish) -> io::Result<()> {
        if self.arrival == 0 {
            self.arrival = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64;
        }
        let name = TicketName { scope: wish.scope, queue: wish.queue(), arrival: self.arrival };
        self.arrival = self.ticket.insert(Ticket::take(name, wish.names())?).name.arrival;
        Ok(())
    }

    /// Gives `None` at the deadline.
    pub fn wait(&mut self, wish: &Wish, deadline: Option<Instant>) -> io::Result<Option<Claim>> {
        let mut line = Line::before(wish.scope, self.arrival);
        let claim = loop {
            let obstacles = match self.predecessor_while_all_is_busy(wish, &mut line)? {
                Some(predecessor) => {
                    Obstacles { watched: vec![predecessor], ..Obstacles::default() }
                }
                None => match self.look(wish, &mut line)? {
                    Ok(claim) => break Some(claim),
                    Err(obstacles) => obstacles,
                },
            };
            let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            if left.is_some_and(|left| left.is_zero()) {
                break None;
            }
            let patience = if obstacles.has_an_unwatched { RETRY_AFTER } else { LONGEST_SLEEP };
            self.sleep(&obstacles.watched, left.map_or(patience, |left| left.min(patience)))?;
        };
        self.ticket = None;
        Ok(claim)
    }

    /// While no card is free, it does not matter whether the job before us answers.
    fn predecessor_while_all_is_busy(
        &self,
        wish: &Wish,
        line: &mut Line,
    ) -> io::Result<Option<UnixStream>> {
        let Some((_, connection)) = line.call_before(wish.queue(), self.arrival)? else {
            return Ok(None);
        };
        Ok((!wish.has_a_free_card()).then_some(connection))
    }

    /// Asks the older jobs what they wish for, and tries to take cards from the rest.
    fn look(&mut self, wish: &Wish, line: &mut Line) -> io::Result<Result<Claim, Obstacles>> {
        let (names, own_queue) = (wish.names(), wish.queue());
        let mut queues: Vec<_> = line.queues().into_iter().map(|(queue, _)| queue).collect();
        queues.sort_by_key(|&queue| queue != own_queue);

        let (mut reserved, mut obstacles) = (BTreeSet::new(), Obstacles::default());
        for queue in queues {
            if reserved.is_superset(&names) {
                break;
            }
            let Some((reply, connection)) = line.ask(queue, &mut self.ticket)? else { continue };
            // A tick is meant for the first job of the queue that answers, which is not this one.
            if queue == own_queue && self.ticket.as_ref().is_some_and(|it| it.has_ticked) {
                let _ = (&connection).write(b"!");
            }
            if reply.names.iter().any(|name| names.contains(name)) {
                reserved.extend(&reply.names);
                obstacles.watched.push(connection);
            }
            if let Some(ticket) = &mut self.ticket {
                ticket.adopt(reply);
            }
        }
        let held = match wish.take(&reserved)? {
            Ok(claim) => return Ok(Ok(claim)),
            Err(held) => held,
        };
        for name in held {
            match call(&card_name(wish.scope, name))? {
                Call::Connected(connection) => obstacles.watched.push(connection),
                // The next tick finds out if a holder that cannot be called has gone.
                Call::Full => {}
                Call::Gone => obstacles.has_an_unwatched = true,
            }
        }
        Ok(Err(obstacles))
    }

    /// Sleeps until it is worth looking again.
    fn sleep(&mut self, watched: &[UnixStream], patience: Duration) -> io::Result<()> {
        let ticket = self.ticket.as_mut().expect("it has lined up");
        ticket.has_ticked = false;
        let start = Instant::now();
        while !ticket.has_ticked && start.elapsed() < patience {
            ticket.sleep(watched, patience.saturating_sub(start.elapsed()))?;
            for connection in watched {
                match hear(connection)? {
                    Heard::Reply(reply) => ticket.adopt(reply),
                    Heard::Nothing => {}
                    Heard::End => return Ok(()),
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wish(scope: u64, cards: &[u64]) -> Wish {
        let cards = cards.iter().map(|&name| (name as usize, vec![name])).collect();
        Wish { scope: Some(scope), cards, count: 1 }
    }

    #[test]
    fn a_job_that_answers_keeps_its_cards_from_later_ones() {
        let scope = fastrand::u64(..);
        let held = Waiter::default().try_claim(&wish(scope, &[1])).unwrap().unwrap();
        let (mut big, both) = (Waiter::default(), Wish { count: 2, ..wish(scope, &[1, 2]) });
        big.line_up(&both).unwrap();
        let waiting = std::thread::spawn(move || big.wait(&both, None).unwrap().unwrap().devices);
        assert_eq!(
            Waiter::default().try_claim(&wish(scope, &[2, 3])).unwrap().unwrap().devices,
            [3]
        );
        drop(held);
        assert_eq!(waiting.join().unwrap(), [1, 2]);
    }

    #[test]
    fn a_job_that_does_not_answer_is_passed_over() {
        let cards = wish(fastrand::u64(..), &[1]);
        let mut silent = Waiter::default();
        silent.line_up(&cards).unwrap();
        assert_eq!(Waiter::default().try_claim(&cards).unwrap().unwrap().devices, [1]);
        let name = silent.ticket.as_ref().unwrap().name.to_string();
        assert!(matches!(call(&name).unwrap(), Call::Full));
        assert_eq!(silent.wait(&cards, None).unwrap().unwrap().devices, [1]);
    }
}
