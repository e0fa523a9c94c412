format: 1
name: A load lowers the voltages, and not the charge
system: ../system.yaml
steps:
  # At rest, the simulated cell has 3.804 V at 60 %, and 3.664 V at 40 %.
  - set: {pack.Pack.Current: 0, pack.Pack.Temperature: 25}
  - set: {pack.Cells1.Cell1: 3.804, pack.Cells1.Cell2: 3.804, pack.Cells1.Cell3: 3.804, pack.Cells1.Cell4: 3.804,
          pack.Cells2.Cell1: 3.804, pack.Cells2.Cell2: 3.804, pack.Cells2.Cell3: 3.664, pack.Cells2.Cell4: 3.804,
          pack.Cells3.Cell1: 3.804, pack.Cells3.Cell2: 3.804, pack.Cells3.Cell3: 3.804, pack.Cells3.Cell4: 3.804}
  - wait: 3s
  - expect: {signal: pack.Charge.Highest, above: 58, below: 62, within: 200ms}
  - expect: {signal: pack.Charge.Lowest, above: 38, below: 42, within: 200ms}
  # 100 A cost it 180 mV in the end. By its voltage alone, the fullest cell would then be at a third.
  - set: {pack.Pack.Current: 100}
  - set: {pack.Cells1.Cell1: 3.624, pack.Cells1.Cell2: 3.624, pack.Cells1.Cell3: 3.624, pack.Cells1.Cell4: 3.624,
          pack.Cells2.Cell1: 3.624, pack.Cells2.Cell2: 3.624, pack.Cells2.Cell3: 3.484, pack.Cells2.Cell4: 3.624,
          pack.Cells3.Cell1: 3.624, pack.Cells3.Cell2: 3.624, pack.Cells3.Cell3: 3.624, pack.Cells3.Cell4: 3.624}
  - wait: 20s
  - always: {signal: pack.Charge.Highest, above: 57, below: 63, for: 2s}
  - silence: {message: pack.Cells2}
  - expect: {signal: pack.Charge.Known, is: 0, within: 300ms}
