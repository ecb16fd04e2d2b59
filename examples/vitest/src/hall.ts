export class Hall {
  private readonly taken = new Set<number>();

  constructor(private readonly seats: number) {}

  get free(): number {
    return this.seats - this.taken.size;
  }

  async book(seat: number): Promise<void> {
    if (this.taken.has(seat)) throw new Error(`seat ${seat} is taken`);
    this.taken.add(seat);
  }
}
