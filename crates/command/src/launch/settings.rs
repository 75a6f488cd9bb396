//! The variables that show a program just the chosen devices.

use std::ffi::OsString;
use std::path::PathBuf;

use opencl_target_core::chosen::{CHOSEN_VARIABLE, Chosen, ChosenDevice};
use opencl_target_core::device::{CUDA_VARIABLE, ClaimName, Device, Family, Visibility};
use opencl_target_core::printable::joined;
use opencl_target_core::query::{TARGET_VARIABLE, VISIBLE_VARIABLE};

use super::choose::Launch;
use crate::cli::DeviceType;
use crate::failure::Failure;
use crate::variables::{
    FILENAMES_VARIABLE, LAYERS_VARIABLE, SORT_VARIABLE, VENDORS_VARIABLE, is_proxy, list_of,
    paths_in,
};

/// With these, ocl-icd and pyopencl choose by a number in the list of platforms. We change that
/// list, so the number would mean another device.
const NUMBERS_INTO_THE_LIST: [&str; 3] =
    ["OCL_ICD_DEFAULT_PLATFORM", "PYOPENCL_CTX", "PYOPENCL_TEST"];

/// Every variable that a launch may change.
pub const MANAGED: [&str; 11] = [
    VENDORS_VARIABLE,
    FILENAMES_VARIABLE,
    LAYERS_VARIABLE,
    CHOSEN_VARIABLE,
    NUMBERS_INTO_THE_LIST[0],
    NUMBERS_INTO_THE_LIST[1],
    NUMBERS_INTO_THE_LIST[2],
    SORT_VARIABLE,
    VISIBLE_VARIABLE,
    CUDA_VARIABLE,
    TARGET_VARIABLE,
];

/// A variable to set, or with `None` to unset.
pub type Setting = (&'static str, Option<OsString>);

/// The settings that point a loader at the proxy driver. ocl-icd reads `OCL_ICD_VENDORS`, and the
/// other loaders `OCL_ICD_FILENAMES`. Each then loads only the proxy, and shows no platform if that
/// file is gone.
pub fn through_proxy(proxies: &[PathBuf], chosen: &Chosen) -> Vec<Setting> {
    let other_layers = paths_in(LAYERS_VARIABLE).into_iter().filter(|layer| !is_proxy(layer));
    vec![
        (VENDORS_VARIABLE, proxies.first().map(OsString::from)),
        (FILENAMES_VARIABLE, list_of(proxies.to_vec())),
        // Old loaders cut this list at its first colon, so ours comes first.
        (LAYERS_VARIABLE, list_of(proxies.iter().cloned().chain(other_layers))),
        (CHOSEN_VARIABLE, Some(chosen.to_string().into())),
    ]
}

impl Launch {
    pub fn devices(&self) -> impl Iterator<Item = &Device> {
        self.selection.devices.iter().map(|&index| &self.probed.inventory().devices()[index])
    }

    pub fn chosen(&self, presented_type: Option<DeviceType>) -> Result<Chosen, Failure> {
        let presented_type = presented_type.map(|presented| match presented {
            DeviceType::Gpu => cl_sys::CL_DEVICE_TYPE_GPU,
            DeviceType::Cpu => cl_sys::CL_DEVICE_TYPE_CPU,
            DeviceType::Accelerator => cl_sys::CL_DEVICE_TYPE_ACCELERATOR,
        });
        let mut claim_names = self.probed.claim_names();
        let devices = (self.devices().zip(&self.selection.devices))
            .map(|(device, &index)| chosen_device(device, std::mem::take(&mut claim_names[index])));
        Ok(Chosen {
            presented_type: presented_type.or(self.probed.presented_type),
            jobs: self.probed.jobs.clone(),
            devices: devices.collect::<Result<_, Failure>>()?,
        })
    }

    pub fn settings(&self, proxies: &[PathBuf], chosen: &Chosen) -> Vec<Setting> {
        let mut settings = through_proxy(proxies, chosen);
        settings.extend(NUMBERS_INTO_THE_LIST.map(|name| (name, None)));
        let platforms: Vec<_> = self.devices().map(|device| device.platform.number).collect();
        if platforms.iter().any(|&number| number != platforms[0]) {
            // ocl-icd would put the platform with the most GPUs before the best.
            settings.push((SORT_VARIABLE, Some("none".into())));
        }
        if self.prober.steered.layer.is_some() {
            settings.push((VISIBLE_VARIABLE, None));
        }
        settings.extend(self.cuda_devices().map(|list| (CUDA_VARIABLE, Some(list))));
        if !self.keeps_target_variable {
            settings.push((TARGET_VARIABLE, None));
        }
        settings
    }

    /// The value for `CUDA_VISIBLE_DEVICES` that names only the chosen cards, if one is needed.
    /// With it, NVIDIA's driver does not start its other cards, and CUDA keeps off them too.
    pub fn cuda_devices(&self) -> Option<OsString> {
        let is_on_cuda = |device: &&Device| device.platform.family == Family::Cuda;
        let cards: Vec<_> = self.devices().filter(is_on_cuda).collect();
        let has_others =
            self.probed.whole.devices().iter().filter(is_on_cuda).count() > cards.len();
        // A slice is named in another way, and the UUID that OpenCL gives may be its whole card's.
        let names_a_slice = Visibility::of_this_process().mig_slice().is_some();
        let uuids = cards.iter().map(|card| card.reported.uuid.filter(|_| !card.is_mig_slice()));
        let uuids: Vec<_> =
            uuids.map(|uuid| Some(format!("GPU-{}", uuid?))).collect::<Option<_>>()?;
        (has_others && !names_a_slice && !uuids.is_empty()).then(|| joined(uuids, ",").into())
    }
}

fn chosen_device(device: &Device, claim_names: Vec<ClaimName>) -> Result<ChosenDevice, Failure> {
    let Some((driver, key)) = device.platform.driver.as_ref().zip(device.key()) else {
        let reason = format!("its driver failed to describe {}", device.mention());
        return Err(Failure::Unenforceable(reason));
    };
    Ok(ChosenDevice { library: driver.library.clone(), key, claim_names })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_setting_is_one_that_env_can_undo_and_each_loader_variable_names_the_proxy() {
        let settings = through_proxy(&["proxy".into()], &Chosen::default());
        assert!(settings.iter().all(|(name, _)| MANAGED.contains(name)));
        for variable in [VENDORS_VARIABLE, FILENAMES_VARIABLE, LAYERS_VARIABLE] {
            let (_, value) = settings.iter().find(|(name, _)| *name == variable).unwrap();
            assert!(value.as_ref().unwrap().as_encoded_bytes().starts_with(b"proxy"));
        }
    }
}
