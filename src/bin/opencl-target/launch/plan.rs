//! The settings that show a program just the chosen devices.
//!
//! Loaders ignore what they do not support without a word, so settings are used only after a
//! rehearsal has seen exactly those devices under them.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use opencl_target::device::Device;
use opencl_target::pin::{self, Pin};
use opencl_target::printable::joined;
use opencl_target::query::VISIBLE_VARIABLE;

use super::cache::Cache;
use super::fingerprint;
use super::folder::{self, LIBRARY_NAME};
use crate::environment::{Environment, Setting};
use crate::failure::Failure;
use crate::survey::drivers::{FILENAMES_VARIABLE, folder_setting};
use crate::survey::{Report, Source, Survey, Surveyor};

pub const LAYERS_VARIABLE: &str = "OPENCL_LAYERS";
pub const CUDA_VARIABLE: &str = "CUDA_VISIBLE_DEVICES";
/// ocl-icd's choice for a NULL platform, as a number in a list that we change.
pub const DEFAULT_PLATFORM_VARIABLE: &str = "OCL_ICD_DEFAULT_PLATFORM";

pub struct Plan<'a> {
    chosen: Vec<(&'a Device, &'a Source)>,
}

impl<'a> Plan<'a> {
    pub fn new(survey: &'a Survey, places: &[usize]) -> Result<Self, Failure> {
        let chosen = places.iter().map(|&place| {
            let device = &survey.inventory.devices()[place];
            let source = survey.sources.get(place).and_then(Option::as_ref).ok_or_else(|| {
                let device = device.mention();
                Failure::Trouble(format!(
                    "cannot enforce the choice: no known driver offers {device}"
                ))
            })?;
            Ok((device, source))
        });
        Ok(Self { chosen: chosen.collect::<Result<_, Failure>>()? })
    }

    /// The first settings that work, by an earlier rehearsal or a new one.
    pub fn prove(
        &self,
        environment: &Environment,
        surveyor: &Surveyor,
        cache: &mut Cache,
    ) -> Result<Vec<Setting>, Failure> {
        let mut refusal = String::new();
        // The installed layer comes first, since a cache may forbid running code. Ours is
        // always there, and is sure to be of this version.
        for installed in installed_layer().into_iter().map(Some).chain([None]) {
            let folder = folder::prepare(environment, &self.libraries(), installed.is_none())
                .map_err(|error| {
                    Failure::System("make a private folder for the driver list", error)
                })?;
            folder::note_use(&folder);
            let layer = installed.unwrap_or_else(|| folder.join(LIBRARY_NAME));
            let mut candidates = self.candidates(environment, &folder, &layer);
            let proof = |settings: &Vec<Setting>| fingerprint::of_plan(settings, &layer);
            if let Some(proven) =
                candidates.iter().position(|settings| cache.is_proven(proof(settings)))
            {
                return Ok(candidates.swap_remove(proven));
            }
            folder::clear_unused_beside(&folder);
            for settings in candidates {
                match self.judge(surveyor.rehearse(&environment.with(&settings))?) {
                    Ok(()) => {
                        cache.add_proof(proof(&settings));
                        return Ok(settings);
                    }
                    Err(reason) => refusal = reason,
                }
            }
        }
        Err(Failure::Trouble(format!("cannot enforce the choice: {refusal}")))
    }

    fn libraries(&self) -> Vec<&OsStr> {
        let mut libraries: Vec<_> =
            self.chosen.iter().map(|(_, source)| &*source.library).collect();
        libraries.sort_unstable();
        libraries.dedup();
        libraries
    }

    fn pins(&self) -> Vec<Pin> {
        self.chosen.iter().map(|(_, source)| source.pin).collect()
    }

    /// The layer is set even for a driver with no other device: it also hides what appears
    /// later, and what a program's own loader adds.
    fn candidates(
        &self,
        environment: &Environment,
        folder: &Path,
        layer: &Path,
    ) -> Vec<Vec<Setting>> {
        let common = vec![
            folder_setting(folder),
            (FILENAMES_VARIABLE, None),
            (DEFAULT_PLATFORM_VARIABLE, None),
            (LAYERS_VARIABLE, Some(layers(environment, layer))),
            (VISIBLE_VARIABLE, Some(pin::format(&self.pins()).into())),
        ];
        let with_cuda = self
            .cuda_devices()
            .map(|list| [common.clone(), vec![(CUDA_VARIABLE, Some(list))]].concat());
        with_cuda.into_iter().chain([common]).collect()
    }

    /// NVIDIA's driver can hide its other cards itself, under any loader.
    fn cuda_devices(&self) -> Option<OsString> {
        let on_cuda = |(device, _): &&(&Device, _)| device.platform.name.as_str() == "NVIDIA CUDA";
        let cards: Vec<_> = self.chosen.iter().filter(on_cuda).collect();
        if cards.len() >= cards.first()?.1.driver_devices {
            return None;
        }
        let uuids = cards.iter().map(|(device, _)| Some(format!("GPU-{}", device.uuid?)));
        Some(joined(uuids.collect::<Option<Vec<_>>>()?, ",").into())
    }

    fn judge(&self, rehearsal: Result<Report, String>) -> Result<(), String> {
        let report =
            rehearsal.map_err(|what| format!("with only the chosen drivers, OpenCL {what}"))?;
        let mut seen: Vec<_> =
            report.sources.iter().map(|source| Some(source.as_ref()?.pin)).collect();
        let mut wanted: Vec<_> = self.pins().into_iter().map(Some).collect();
        seen.sort_unstable();
        wanted.sort_unstable();
        if seen == wanted {
            Ok(())
        } else if seen.len() > wanted.len() {
            Err(format!(
                "a program would see {} devices, not {}, because the layer did not take effect.\n\
                 CUDA's libOpenCL.so.1 ignores {LAYERS_VARIABLE}: put ocl-icd's or Khronos's first \
                 in LD_LIBRARY_PATH, or choose all of the driver's devices with --all.",
                seen.len(),
                wanted.len(),
            ))
        } else {
            let problems = report.problems.iter().map(|problem| format!("\n{}", problem.what));
            Err(format!(
                "the device is not there with only its driver loaded{}",
                joined(problems, "")
            ))
        }
    }
}

fn installed_layer() -> Option<PathBuf> {
    let command = std::env::current_exe().ok()?;
    let prefix = command.parent()?.parent()?;
    let layer = ["lib", "lib64"].into_iter().map(|folder| prefix.join(folder).join(LIBRARY_NAME));
    layer.filter(|layer| folder::can_list(layer)).find(|layer| layer.is_file())
}

/// Ours goes first: it must see the drivers themselves, and old loaders keep only the first.
fn layers(environment: &Environment, ours: &Path) -> OsString {
    let mut list = OsString::from(ours);
    for other in environment.paths(LAYERS_VARIABLE) {
        let name = other.file_name().unwrap_or_default().to_string_lossy();
        if !name.is_empty() && !name.starts_with("libopencl_target.so") {
            list.push(":");
            list.push(other);
        }
    }
    list
}
