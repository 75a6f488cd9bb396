//! Hides devices from a program. The layer and the proxy driver are its two thin entries.

#[cfg(any(feature = "layer", feature = "proxy"))]
mod calls;
#[cfg(any(feature = "layer", feature = "proxy"))]
mod keys;
#[cfg(any(feature = "layer", feature = "proxy"))]
mod layer;
#[cfg(feature = "proxy")]
mod proxy;
#[cfg(any(feature = "layer", feature = "proxy"))]
mod view;
