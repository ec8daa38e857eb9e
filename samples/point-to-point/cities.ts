import { Bean, Configuration, Queue, Type } from 'springhare';

export class City {
  name!: string;
  @Type(() => Date) founded!: Date;

  describe(): string {
    return `${this.name}, founded in ${this.founded.getUTCFullYear()}`;
  }
}

@Configuration()
export class CityTopology {
  @Bean()
  cities(): Queue {
    return new Queue('cities');
  }
}
