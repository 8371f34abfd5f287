//! What `verdigris run --profile` makes of the driver's records.

use std::collections::BTreeMap;

use serde_json::json;

use crate::runtime::profile::{Detail, Record};

fn duration(record: &Record) -> u64 {
    record.interval[1].saturating_sub(record.interval[0])
}

/// A row for each kernel and each kind of transfer, the slowest first.
pub fn table(records: &[Record]) -> String {
    if records.is_empty() {
        return "verdigris: the program completed no kernel and no transfer\n".into();
    }
    let mut groups = BTreeMap::<&str, Vec<&Record>>::new();
    records.iter().for_each(|record| groups.entry(&record.name).or_default().push(record));
    let total = |group: &[&Record]| group.iter().copied().map(duration).sum::<u64>();
    let mut groups = Vec::from_iter(groups);
    groups.sort_by_key(|(_, group)| std::cmp::Reverse(total(group)));
    let whole = records.iter().map(duration).sum::<u64>().max(1);

    let row = |[share, sum, calls, mean, least, most, rate, name]: [&str; 8]| {
        format!(
            "{share:>6} {sum:>10} {calls:>8} {mean:>10} {least:>10} {most:>10} {rate:>8}  {name}\n"
        )
    };
    let mut table = row(["Share", "Total", "Calls", "Mean", "Shortest", "Longest", "GB/s", "Name"]);
    for (name, group) in groups {
        let (sum, each) = (total(&group), || group.iter().copied().map(duration));
        let moved = |record: &&Record| match record.detail {
            Detail::Transfer { bytes } => Some(bytes),
            _ => None,
        };
        let bytes = group.iter().map(moved).sum::<Option<usize>>();
        table += &row([
            &format!("{:.1}%", 100.0 * sum as f64 / whole as f64),
            &time(sum),
            &group.len().to_string(),
            &time(sum / group.len() as u64),
            &time(each().min().unwrap_or(0)),
            &time(each().max().unwrap_or(0)),
            &bytes
                .map_or(String::new(), |bytes| format!("{:.2}", bytes as f64 / sum.max(1) as f64)),
            name,
        ]);
    }
    table
}

fn time(nanoseconds: u64) -> String {
    let units = [(1e9, "s"), (1e6, "ms")];
    let (scale, unit) =
        units.into_iter().find(|&(scale, _)| nanoseconds as f64 >= scale).unwrap_or((1e3, "us"));
    format!("{:.2} {unit}", nanoseconds as f64 / scale)
}

/// Chrome's trace event format, with a track for each queue.
pub fn trace(mut records: Vec<Record>) -> String {
    records.sort_by_key(|record| record.interval);
    let origin = records.first().map_or(0, |record| record.interval[0]);
    let (mut events, mut tracks) = (Vec::new(), BTreeMap::new());
    for record in &records {
        let (pid, count) = (record.process, tracks.len() + 1);
        let (tid, free) = tracks.entry((pid, record.queue)).or_insert_with(|| {
            let args = json!({"name": format!("queue on {}", record.device)});
            events.push(
                json!({"ph": "M", "name": "thread_name", "pid": pid, "tid": count, "args": args}),
            );
            (count, 0)
        });
        // The device's clock meets the host's only roughly, and slices of a track must not overlap.
        let start = (record.interval[0] - origin).max(*free);
        *free = start + duration(record) + 1;
        let (category, args) = match &record.detail {
            Detail::Kernel { global, local } => {
                ("kernel", json!({"global": global, "local": local}))
            }
            Detail::Transfer { bytes } => ("transfer", json!({"bytes": bytes})),
            Detail::Other => ("other", json!({})),
        };
        let [ts, dur] = [start, duration(record)].map(|nanoseconds| nanoseconds as f64 / 1e3);
        events.push(json!({
            "ph": "X", "name": record.name, "cat": category, "pid": pid, "tid": tid, "ts": ts, "dur": dur, "args": args
        }));
    }
    json!({"traceEvents": events}).to_string()
}
