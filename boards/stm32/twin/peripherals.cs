// Renode's own DMA has no circular mode, and its USART neither character match nor idle detection.
// These have them, after RM0385, and move a whole transfer in one step.
using System;
using Antmicro.Renode.Core;
using Antmicro.Renode.Peripherals.Bus;

namespace Antmicro.Renode.Peripherals.EdgeAlign
{
    // Registers that keep what is written to them.
    public class RegisterBlock : IDoubleWordPeripheral, IKnownSize
    {
        public long Size => 0x400;

        public virtual uint ReadDoubleWord(long offset) => this[offset];

        public virtual void WriteDoubleWord(long offset, uint value) => this[offset] = value;

        public virtual void Reset() => Array.Clear(words, 0, words.Length);

        protected uint this[long offset]
        {
            get => words[offset / 4];
            set => words[offset / 4] = value;
        }

        private readonly uint[] words = new uint[0x100];
    }

    // A clock is ready, and a switch made, as soon as it is asked for.
    public class Rcc : RegisterBlock
    {
        public override uint ReadDoubleWord(long offset)
        {
            var value = this[offset];
            return offset == CR ? value | (value & Enables) << 1 : offset == CFGR ? value | (value & 3) << 2 : value;
        }

        private const long CR = 0x00, CFGR = 0x08;
        private const uint Enables = 1 << 0 | 1 << 16 | 1 << 24;
    }

    public class Pwr : RegisterBlock
    {
        public override uint ReadDoubleWord(long offset) => offset == CSR1 ? this[CR1] & OverDrive : this[offset];

        private const long CR1 = 0x00, CSR1 = 0x04;
        private const uint OverDrive = 3 << 16;
    }

    // DMA2's two streams for USART1. Set up in any other way than these, they move nothing.
    public class Dma : RegisterBlock
    {
        public Dma(IMachine machine) => bus = machine.SystemBus;

        public GPIO IRQ { get; } = new GPIO();

        public event Action<byte[]> Sending;

        public event Action Polled;

        public bool Receiving => IsSetUp(Stream2, Circular, UsartRdr) && ringSize != 0;

        public void Receive(byte[] bytes)
        {
            for(var at = 0; at < bytes.Length;)
            {
                var left = this[Stream2 + NDTR];
                var count = (int)Math.Min(left, bytes.Length - at);
                bus.WriteBytes(bytes, this[Stream2 + M0AR] + ringSize - left, at, count);
                this[Stream2 + NDTR] = left == count ? ringSize : left - (uint)count;
                at += count;
            }
        }

        public override uint ReadDoubleWord(long offset)
        {
            if(offset == Stream2 + NDTR)
            {
                Polled?.Invoke();
            }
            return this[offset];
        }

        public override void WriteDoubleWord(long offset, uint value)
        {
            this[offset] = value;
            if(offset == Stream2 + NDTR)
            {
                ringSize = value;
            }
            else if(offset == HIFCR)
            {
                this[HISR] &= ~value;
            }
            else if(offset == Stream7 && !held)
            {
                Send();
            }
            UpdateInterrupt();
        }

        // Until Release, a transfer to the USART does not end, as on a slow line.
        public void Hold() => held = true;

        public void Release()
        {
            held = false;
            Send();
            UpdateInterrupt();
        }

        public override void Reset()
        {
            base.Reset();
            IRQ.Unset();
        }

        private void Send()
        {
            if(IsSetUp(Stream7, ToPeripheral, UsartTdr) && this[HISR] == 0)
            {
                Sending?.Invoke(bus.ReadBytes(this[Stream7 + M0AR], (int)this[Stream7 + NDTR]));
                this[Stream7 + NDTR] = 0;
                this[Stream7] &= ~Enabled;
                this[HISR] = Stream7HalfDone | Stream7Done;
            }
        }

        private void UpdateInterrupt() =>
            IRQ.Set((this[HISR] & Stream7Done) != 0 && (this[Stream7] & InterruptWhenDone) != 0);

        private bool IsSetUp(long stream, uint mode, uint register) =>
            (this[stream] & ~(Priority | InterruptWhenDone)) == (Channel4 | MemoryIncrement | mode | Enabled)
            && this[stream + PAR] == register;

        private uint ringSize;
        private volatile bool held;
        private readonly IBusController bus;

        private const long HISR = 0x04, HIFCR = 0x0C, Stream2 = 0x40, Stream7 = 0xB8, NDTR = 4, PAR = 8, M0AR = 12;
        private const uint Enabled = 1 << 0, InterruptWhenDone = 1 << 4, ToPeripheral = 1 << 6, Circular = 1 << 8;
        private const uint MemoryIncrement = 1 << 10, Priority = 3 << 16, Channel4 = 4 << 25;
        private const uint Stream7HalfDone = 1 << 26, Stream7Done = 1 << 27;
        private const uint UsartRdr = 0x40011024, UsartTdr = 0x40011028;
    }

    public class Usart : RegisterBlock
    {
        public Usart(Dma dma) => this.dma = dma;

        public GPIO IRQ { get; } = new GPIO();

        public byte MatchedCharacter => (byte)(this[CR2] >> 24);

        public bool Receiving => Has(CR1, UE | RE) && Has(CR3, DMAR) && dma.Receiving;

        public bool Sending => Has(CR1, UE | TE) && Has(CR3, DMAT);

        // `pause` says that the line falls silent after these bytes.
        public void Receive(byte[] bytes, bool pause)
        {
            dma.Receive(bytes);
            var matched = Array.IndexOf(bytes, MatchedCharacter) >= 0;
            ChangeFlags(raise: (matched ? CMF : 0) | (pause ? IDLE : 0), clear: 0);
        }

        public override void WriteDoubleWord(long offset, uint value)
        {
            if(offset == ICR)
            {
                ChangeFlags(raise: 0, clear: value);
            }
            else if(offset == CR1 || !Has(CR1, UE)) // The settings are locked while the USART is enabled.
            {
                this[offset] = value;
            }
        }

        public override void Reset()
        {
            base.Reset();
            IRQ.Unset();
        }

        private void ChangeFlags(uint raise, uint clear)
        {
            this[ISR] = this[ISR] & ~clear | raise;
            IRQ.Set(Has(ISR, CMF) && Has(CR1, CMIE) || Has(ISR, IDLE) && Has(CR1, IDLEIE));
        }

        private bool Has(long offset, uint bits) => (this[offset] & bits) == bits;

        private readonly Dma dma;

        private const long CR1 = 0x00, CR2 = 0x04, CR3 = 0x08, ISR = 0x1C, ICR = 0x20;
        private const uint UE = 1 << 0, RE = 1 << 2, TE = 1 << 3, IDLEIE = 1 << 4, CMIE = 1 << 14;
        private const uint DMAR = 1 << 6, DMAT = 1 << 7, IDLE = 1 << 4, CMF = 1 << 17;
    }
}
