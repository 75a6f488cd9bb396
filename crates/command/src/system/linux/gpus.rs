//! The GPUs that the kernel knows, whether or not any OpenCL driver offers them.
//!
//! Nothing here wakes a sleeping card. So no device node is opened, and of a card's files in sysfs
//! only those are read that the kernel answers from memory. Whatever is odd or unreadable is
//! passed over.

use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use opencl_target_core::device::{PciAddress, Vendor};

const PCI_FUNCTIONS: &str = "/sys/bus/pci/devices";
const NVIDIAS_CARDS: &str = "/proc/driver/nvidia/gpus";
/// The first byte of a PCI class.
const DISPLAY_CONTROLLER: u32 = 0x03;
const PROCESSING_ACCELERATOR: u32 = 0x12;
/// ATI's Rage XL and ES1000 drive the console of older servers, and cannot compute.
const MANAGEMENT_CHIPS: [(Vendor, u32); 2] = [(Vendor::AMD, 0x4752), (Vendor::AMD, 0x515e)];

#[derive(Clone)]
pub struct Gpu {
    pub address: PciAddress,
    pub vendor: Vendor,
    /// The PCI device id.
    pub model: Option<u32>,
    pub kernel_driver: Option<String>,
    /// The device node that stands for this card alone. It may be absent from `/dev`.
    pub node: Option<PathBuf>,
    /// Only NVIDIA's kernel driver gives a name and a UUID.
    pub name: Option<String>,
    pub uuid: Option<String>,
}

/// NVIDIA's, AMD's and Intel's GPUs, in the order of their addresses.
pub fn gpus() -> Vec<Gpu> {
    let functions = fs::read_dir(PCI_FUNCTIONS).into_iter().flatten().flatten();
    let mut gpus: Vec<_> = functions.filter_map(|entry| read_gpu(&entry.path())).collect();
    gpus.sort_by_key(|gpu| gpu.address);
    let on_nvidia = gpus.iter_mut().filter(|gpu| gpu.kernel_driver.as_deref() == Some("nvidia"));
    on_nvidia.enumerate().for_each(|(order, gpu)| add_nvidias_facts(gpu, order));
    gpus
}

fn read_gpu(dir: &Path) -> Option<Gpu> {
    let class = hex_in(&dir.join("class"))? >> 16;
    if ![DISPLAY_CONTROLLER, PROCESSING_ACCELERATOR].contains(&class) {
        return None;
    }
    let (vendor, model) = (Vendor(hex_in(&dir.join("vendor"))?), hex_in(&dir.join("device")));
    // AMD's Instinct cards call themselves accelerators. So do Intel's NPUs, which are no GPUs.
    let is_gpu = vendor == Vendor::AMD
        || (class == DISPLAY_CONTROLLER && [Vendor::NVIDIA, Vendor::INTEL].contains(&vendor));
    let address = PciAddress::parse(dir.file_name()?.to_str()?)?;
    let driver = fs::read_link(dir.join("driver")).ok();
    let kernel_driver = driver.and_then(|link| Some(link.file_name()?.to_str()?.to_owned()));
    // A card may show further functions: virtual ones for SR-IOV, or one for a second display.
    let is_part_of_another = dir.join("physfn").symlink_metadata().is_ok()
        || (address.function != 0 && kernel_driver.is_none());
    if !is_gpu || is_part_of_another || MANAGEMENT_CHIPS.contains(&(vendor, model.unwrap_or(0))) {
        return None;
    }
    let mut nodes = fs::read_dir(dir.join("drm")).into_iter().flatten().flatten();
    let node = nodes.find(|entry| entry.file_name().as_encoded_bytes().starts_with(b"renderD"));
    let node = node.map(|entry| Path::new("/dev/dri").join(entry.file_name()));
    Some(Gpu { address, vendor, model, kernel_driver, node, name: None, uuid: None })
}

/// NVIDIA's driver computes through nodes of its own. It usually numbers them in the `order` of the
/// cards' addresses, and that has to do when the true number cannot be read.
fn add_nvidias_facts(gpu: &mut Gpu, order: usize) {
    let address = format!("{:#}", gpu.address);
    let state = text_in(&Path::new(PCI_FUNCTIONS).join(&address).join("power/runtime_status"));
    // NVIDIA's driver powers a card up to describe it.
    let is_asleep = state.is_some_and(|state| state.starts_with("suspend"));
    let file = Path::new(NVIDIAS_CARDS).join(address).join("information");
    let information = if is_asleep { None } else { text_in(&file) }.unwrap_or_default();
    let field = |label: &str| {
        let value = information.lines().find_map(|line| line.strip_prefix(label))?.trim();
        (!value.contains('?') && value != "Unknown").then(|| value.to_owned())
    };
    let number = field("Device Minor:").and_then(|number| number.parse().ok()).unwrap_or(order);
    gpu.node = Some(format!("/dev/nvidia{number}").into());
    (gpu.name, gpu.uuid) = (field("Model:"), field("GPU UUID:"));
}

/// The card's name in the system's list of PCI devices, which containers often lack.
pub fn listed_name(gpu: &Gpu) -> Option<String> {
    let lists = ["/usr/share/hwdata/pci.ids", "/usr/share/misc/pci.ids"];
    let list = lists.into_iter().find_map(|path| fs::read_to_string(path).ok())?;
    let (_, rest) = list.split_once(&format!("\n{:04x}  ", gpu.vendor.0))?;
    let mut models = rest.lines().skip(1).take_while(|line| line.starts_with(['\t', '#']));
    let start = format!("\t{:04x}  ", gpu.model?);
    let name = models.find_map(|line| line.strip_prefix(&start))?;
    // An entry is often a chip's code, followed by the product in brackets.
    Some(name.split_once('[').map_or(name, |(_, product)| product.trim_end_matches(']')).into())
}

/// The version of NVIDIA's kernel module, if that is loaded.
pub fn nvidias_module_version() -> Option<String> {
    text_in("/sys/module/nvidia/version".as_ref())
}

fn hex_in(path: &Path) -> Option<u32> {
    u32::from_str_radix(text_in(path)?.strip_prefix("0x")?, 16).ok()
}

/// The kernel gives the whole of such a file in one read.
fn text_in(path: &Path) -> Option<String> {
    let mut file = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path).ok()?;
    let mut bytes = [0; 1024];
    let length = file.read(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes[..length]).trim().to_owned())
}
